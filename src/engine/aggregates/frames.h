#pragma once

#include <functional>
#include <memory>

#include "engine/aggregates/arena.h"
#include "engine/functions/kernel.h"

namespace dipper::engine {

/// Reads the arguments of a window's rows, a batch at a time. Where FILTER drops a row, its first argument is NULL.
class WindowCursor {
 public:
  virtual ~WindowCursor() = default;

  /// Makes `arguments()` hold the row, and returns its place in them.
  std::size_t seek(std::size_t row) {
    if (row - batch_.first >= batch_.rows) batch_ = load(row);
    return row - batch_.first;
  }
  [[nodiscard]] Arguments arguments() const { return batch_.arguments; }
  [[nodiscard]] std::size_t batch_rows() const { return batch_.rows; }

 protected:
  struct Batch {
    Arguments arguments;
    std::size_t first = 0;
    std::size_t rows = 0;
  };
  virtual Batch load(std::size_t row) = 0;

 private:
  Batch batch_;
};

/// The sorted rows of some of a window's partitions.
struct WindowRows {
  std::size_t size = 0;
  std::function<std::unique_ptr<WindowCursor>()> cursor;

  /// Calls `visit(column, rows)` with each batch of the first argument, in order.
  template <typename Visit>
  void for_each_batch(Visit visit) const {
    const std::unique_ptr<WindowCursor> reader = cursor();
    for (std::size_t row = 0; row < size; row += reader->batch_rows()) {
      reader->seek(row);
      visit(reader->arguments()[0], reader->batch_rows());
    }
  }
};

/// Computes an aggregate for one frame after another, on one thread. It reuses its work on the last frame when neither
/// end moves back.
class Frames {
 public:
  virtual ~Frames() = default;

  /// Writes the aggregate of the rows [begin, end), which may be none.
  virtual void finish(std::size_t begin, std::size_t end, formats::ColumnWriter& result, std::size_t row) = 0;
};

/// Makes each thread's Frames.
using FramesFactory = std::function<std::unique_ptr<Frames>()>;
/// Works out what all threads share about some rows. The rows and the arena outlive the factory and its Frames.
using Windowing = std::function<FramesFactory(const WindowRows& rows, Arena& arena)>;

}  // namespace dipper::engine
