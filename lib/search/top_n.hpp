// Top-N for any number of questions, which come from a lorank_query or from a trainer.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "search/finder.hpp"

namespace lorank {

struct Request {
  const Model& model;
  const Search& search;
  uint32_t count;
  FunctionRef<void(uint32_t index, Question& question)> ask;
  const lorank_list& list;
  bool merges;  // Into what the lists already hold.
};

// The memory of `count` finders, with their questions and probes, and of all that they share.
class FinderSlots {
 public:
  // The tally takes what is left of `room`.
  FinderSlots(Arena& arena, uint32_t rank, uint32_t count, uint64_t room)
      : width_(LORANK_PADDED(rank)),
        questions_(arena.take<Question>(count)),
        finders_(arena.take<Finder>(count)),
        floats_(arena.take<float>(count, width_)),
        units_(arena.take<int16_t>(count, width_)),
        weights_(arena.take<uint32_t>(is_microcontroller ? 0 : count, width_)),
        tally_(arena, room, RowWork::scratch_rows * padded(rank) * sizeof(float),
               sizeof(Candidates)) {}

  // Asks a request's question number `index`, and starts its finder in that place.
  Finder& start(const Request& request, uint32_t index, size_t place, void* scratch) const;

  Finder* finders(void* scratch) const { return finders_.in(scratch); }
  Probe probe(void* scratch, size_t index) const {
    const size_t start = index * width_;
    return {floats_.in(scratch) + start, units_.in(scratch) + start, weights_.in(scratch) + start,
            0, 0};
  }
  FinderScratch shared(void* scratch) const {
    void* const front = tally_.front(scratch);
    return {*static_cast<Candidates*>(front), static_cast<float*>(front), tally_.in(scratch)};
  }

 private:
  size_t width_;
  Slot<Question> questions_;
  Slot<Finder> finders_;
  Slot<float> floats_;
  Slot<int16_t> units_;
  Slot<uint32_t> weights_;
  Tally::Slots tally_;  // With the rows in front of its table, and the candidates over both.
};

// Fewer queries are quicker one by one.
constexpr uint32_t smallest_batch = 6;

inline bool takes_batches(uint32_t count) { return !is_microcontroller && count >= smallest_batch; }

// For one worker, and for up to that many queries.
size_t batch_scratch_size(uint32_t rank, uint32_t count);

[[nodiscard]] Status top_one_by_one(const Request& request, const lorank_workspace& workspace,
                                    lorank_error* error);
[[nodiscard]] Status top_in_batches(const Request& request, const lorank_workspace& workspace,
                                    lorank_error* error);

[[nodiscard]] inline Status top(const Request& request, const lorank_workspace& workspace,
                                lorank_error* error) {
  return (takes_batches(request.count) ? top_in_batches : top_one_by_one)(request, workspace,
                                                                          error);
}

}  // namespace lorank
