/* Dipper as a library. It is plain C, and rows cross it in Arrow's C data interface.
 *
 * Text is UTF-8. A call that can fail returns NULL or an error, which the caller frees. Freeing or closing NULL does
 * nothing. Whoever is given an ArrowSchema or an ArrowArray releases it. A connection may be shared between threads; a
 * result or a task may not, except that any thread may cancel a result. Loading the library raises the default stack
 * size of new threads to 256 MiB of address space, which the deepest queries need. The process must ignore SIGPIPE, as
 * Python does. */
#ifndef DIPPER_DIPPER_H
#define DIPPER_DIPPER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming) */

struct ArrowArray;
struct ArrowSchema;

typedef struct dipper_connection dipper_connection;
typedef struct dipper_result dipper_result;
typedef struct dipper_task dipper_task;

/* Such as "0.1.0". */
const char* dipper_version(void);

/* Errors */

/* Who is at fault. */
typedef enum {
  DIPPER_STATEMENT_FAULT = 1, /* its syntax, names, types or settings */
  DIPPER_DATA_FAULT,          /* a record or a value */
  DIPPER_OUTSIDE_FAULT,       /* a broker, a disk, another writer or a limit */
  DIPPER_UNSUPPORTED,
  DIPPER_CANCELLED,
  DIPPER_INTERNAL_FAULT
} dipper_fault;

typedef struct {
  dipper_fault fault;
  const char* message;
  const char* hint; /* The next step, or "". */
} dipper_error;

void dipper_free_error(dipper_error* error);

/* Connections */

typedef struct {
  const char* data;
  size_t size;
} dipper_text;

typedef struct {
  const char* key;
  const char* value;
} dipper_pair;

/* Each member may be zero. They mean what the program's flags do. */
typedef struct {
  const char* home;
  const char* database;
  size_t threads;
  uint64_t memory_bytes;
  const dipper_pair* client; /* -X */
  size_t client_count;
  const dipper_pair* settings; /* --hiveconf */
  size_t setting_count;
  const char* python; /* Runs Spark's driver. It must have the package `dipper`. */
} dipper_options;

dipper_error* dipper_connect(const dipper_options* options, dipper_connection** connection);
/* Close its results first. */
void dipper_disconnect(dipper_connection* connection);
/* The oldest notice that has not been taken, or NULL. It lasts until this thread takes another. */
const char* dipper_take_notice(dipper_connection* connection);

/* Gets a batch of the arguments, and the schema of a batch of one column, which it fills in `result`. It returns NULL,
 * or a message that stays valid until the thread's next call. Several threads may call it at once. */
typedef const char* (*dipper_batch_function)(void* context, struct ArrowSchema* arguments_schema,
                                             struct ArrowArray* arguments, struct ArrowSchema* result_schema,
                                             struct ArrowArray* result);
/* Adds a temporary scalar function. Types are written as in HiveQL. */
dipper_error* dipper_create_function(dipper_connection* connection, const char* name, const char* const* argument_types,
                                     size_t argument_count, const char* result_type, dipper_batch_function function,
                                     void* context);

/* Statements */

/* The value of a `?`, which is never read as SQL. */
typedef struct {
  const char* type; /* As in HiveQL, without parts. */
  dipper_text text; /* As CAST reads it from a STRING, or the bytes of a BINARY. Its data is NULL for NULL. */
} dipper_parameter;

/* Starts one statement, and returns at once. */
dipper_error* dipper_execute(dipper_connection* connection, dipper_text statement, const dipper_parameter* parameters,
                             size_t parameter_count, dipper_result** result);
/* The same for a query that another engine will run in about `slots` tasks at a time. The result's rows are a kind and
 * some bytes: one "fragment", any number of "batch" for every task, and a "split" for each. They hold secrets. */
dipper_error* dipper_divide(dipper_connection* connection, dipper_text query, const dipper_parameter* parameters,
                            size_t parameter_count, size_t slots, dipper_result** result);

typedef enum {
  DIPPER_WORKING = 1,
  DIPPER_BATCH, /* dipper_take_batch has one */
  DIPPER_DONE
} dipper_state;

/* Waits up to that long for the statement to leave DIPPER_WORKING, and returns the statement's error if it failed. One
 * batch is made ahead, so a result that is not read takes no more memory. */
dipper_error* dipper_wait(dipper_result* result, int milliseconds, dipper_state* state);
void dipper_take_batch(dipper_result* result, struct ArrowArray* batch);
/* These are for after DIPPER_WORKING. A statement without rows has no columns. A type is HiveQL, or NULL past the last.
 */
dipper_error* dipper_result_schema(dipper_result* result, struct ArrowSchema* schema);
const char* dipper_column_type(dipper_result* result, size_t column);

typedef struct {
  uint64_t rows; /* returned or written */
  uint64_t records_read;
  uint64_t records_planned;
  uint64_t bytes_fetched;
  uint64_t files_read;
  uint64_t bad_records;
  uint64_t tasks_done; /* on Spark */
  uint64_t tasks_planned;
  double seconds;
} dipper_progress;

void dipper_get_progress(dipper_result* result, dipper_progress* progress);
void dipper_cancel(dipper_result* result);
/* Stops the statement if it is still at work, and waits for that. */
void dipper_close_result(dipper_result* result);

/* Tasks, on a worker. Only bytes from the same version of Dipper are taken. */

/* What does not fit in memory goes below the folder `scratch`. */
dipper_task* dipper_open_task(dipper_text fragment, dipper_text split, const char* scratch);
/* Call it for every batch of the task's input, before it is read. */
dipper_error* dipper_add_to_task(dipper_task* task, dipper_text batch);
/* The next batch for another task, which lasts until the next call. Its data is NULL at the end. */
dipper_error* dipper_next_piece(dipper_task* task, size_t* bucket, dipper_text* batch);
/* The next rows of a divided query. The batch's `release` is NULL at the end, and the schema is then not filled. */
dipper_error* dipper_next_rows(dipper_task* task, struct ArrowSchema* schema, struct ArrowArray* batch);
/* For the driver: what the task did, or how it failed. It lasts until the next call. */
dipper_text dipper_task_report(dipper_task* task);
void dipper_close_task(dipper_task* task);

/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
