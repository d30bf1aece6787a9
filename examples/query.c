/* Runs a statement through the C interface, and prints its columns' types and its number of rows: query HOME SQL */
#include <dipper/dipper.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* As Arrow's C data interface lays it out. A real program has it from its Arrow library. */
struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

static dipper_error* count_rows(dipper_result* result) {
  long long rows = 0;
  for (dipper_state state = DIPPER_WORKING; state != DIPPER_DONE;) {
    dipper_error* error = dipper_wait(result, 100, &state);
    if (error != NULL) return error;
    if (state != DIPPER_BATCH) continue;
    struct ArrowArray batch;
    dipper_take_batch(result, &batch);
    rows += batch.length;
    batch.release(&batch);
  }
  for (size_t column = 0; dipper_column_type(result, column) != NULL; ++column) {
    printf("%s ", dipper_column_type(result, column));
  }
  printf("%lld\n", rows);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 3 || signal(SIGPIPE, SIG_IGN) == SIG_ERR) return 2;
  dipper_connection* connection = NULL;
  dipper_result* result = NULL;
  dipper_error* error = dipper_connect(&(dipper_options){.home = argv[1]}, &connection);
  if (error == NULL) error = dipper_execute(connection, (dipper_text){argv[2], strlen(argv[2])}, NULL, 0, &result);
  if (error == NULL) error = count_rows(result);
  const int status = error != NULL;
  if (error != NULL) printf("error: %s\n", error->message);
  dipper_free_error(error);
  dipper_close_result(result);
  dipper_disconnect(connection);
  return status;
}
