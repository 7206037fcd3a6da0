// A thin C++17 face on lorank.h, which remains the reference: spans in place of pointers and
// counts, storage sized at compile time, and results in place of exceptions. Its objects are the C
// structs or hand them out, so any C call can be mixed in. docs/c-api.md has an example.
#ifndef LORANK_HPP
#define LORANK_HPP

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <type_traits>

#include "lorank.h"

// The inline namespace keeps these names apart from the library's own in a static link.
namespace lorank {
inline namespace v1 {

// Borrows an array, or any container with data() and size().
template <class Element>
class Span {
 public:
  constexpr Span() = default;
  constexpr Span(Element* data, size_t size) : data_(data), size_(size) {}
  template <class Container, class = std::enable_if_t<std::is_convertible_v<
                                 decltype(std::data(std::declval<Container&>())), Element*>>>
  constexpr Span(Container&& container) : Span(std::data(container), std::size(container)) {}

  constexpr Element* data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr Element* begin() const { return data_; }
  constexpr Element* end() const { return data_ + size_; }
  constexpr Element& operator[](size_t index) const { return data_[index]; }

 private:
  Element* data_ = nullptr;
  size_t size_ = 0;
};

// The same as untyped bytes.
template <class Void>
struct BasicBytes {
  Void* data = nullptr;
  size_t size = 0;

  constexpr BasicBytes() = default;
  constexpr BasicBytes(Void* start, size_t byte_count) : data(start), size(byte_count) {}
  template <class Container, class = decltype(std::data(std::declval<Container&>()))>
  constexpr BasicBytes(Container& container)
      : BasicBytes(std::data(container), std::size(container) * sizeof *std::data(container)) {}
};
using Bytes = BasicBytes<const void>;
using Memory = BasicBytes<void>;

// At least `size` bytes, aligned as the library needs.
template <size_t size>
using Storage = uint64_t[(size + 7) / 8];

template <uint32_t rank>
using Scratch = Storage<LORANK_SERVING_SCRATCH(rank)>;

struct Workspace : lorank_workspace {
  template <class Container>
  Workspace(Container& memory, const lorank_executor* threads = nullptr,
            decltype(std::data(memory)) = nullptr)
      : lorank_workspace{Memory(memory).data, Memory(memory).size, threads, nullptr} {}
};

// True for success. Otherwise the fields of lorank_error say why not.
struct [[nodiscard]] Result : lorank_error {
  template <class... Parameters, class... Arguments>
  explicit Result(int32_t (*function)(Parameters...), Arguments... arguments) : lorank_error{} {
    status = function(arguments..., this);
  }
  explicit operator bool() const { return status == LORANK_OK; }
};

// A struct of zeros whose `size` is set.
template <class Sized>
constexpr Sized sized() {
  Sized object{};
  object.size = sizeof object;
  return object;
}

// Compressed sparse rows. If the spans' sizes disagree, every call refuses the matrix.
inline lorank_matrix matrix(uint32_t column_count, Span<const uint32_t> offsets,
                            Span<const uint32_t> columns, Span<const float> values = {}) {
  const bool agree = offsets.size() > 0 && (values.size() == 0 || values.size() == columns.size());
  return {agree ? static_cast<uint32_t>(offsets.size() - 1) : 0,
          column_count,
          static_cast<uint32_t>(columns.size()),
          agree ? offsets.data() : nullptr,
          columns.data(),
          values.size() == 0 ? nullptr : values.data()};
}

// Each user's events in order, and any values and times. If the spans' sizes disagree, every call
// refuses the histories.
inline lorank_histories histories(Span<const uint32_t> offsets, Span<const uint32_t> events,
                                  Span<const float> values = {}, Span<const double> times = {}) {
  const auto fits = [&](size_t size) { return size == 0 || size == events.size(); };
  const bool agree = offsets.size() > 0 && fits(values.size()) && fits(times.size());
  static constexpr uint32_t no_rows = 0;
  if (!agree) return {0, LORANK_NONE, &no_rows, nullptr, nullptr, nullptr, 0};
  return {static_cast<uint32_t>(offsets.size() - 1),
          static_cast<uint32_t>(events.size()),
          offsets.data(),
          events.data(),
          values.size() == 0 ? nullptr : values.data(),
          times.size() == 0 ? nullptr : times.data(),
          0};
}

// One query's best rows. Iterating gives the rows.
template <uint32_t capacity>
struct List {
  uint32_t rows[capacity];
  float scores[capacity];
  uint32_t count = 0;

  const uint32_t* begin() const { return rows; }
  const uint32_t* end() const { return rows + count; }
  lorank_list view() { return {capacity, rows, scores, &count}; }
};

struct Model : lorank_model {
  Model() : lorank_model(sized<lorank_model>()) {}

  Result open(Bytes image, uint32_t instruction_set = LORANK_ISA_BEST) {
    return Result(lorank_model_open, this, image.data, image.size, instruction_set);
  }
  // With no memory, the result's `needed` is the image's size.
  Result write(Memory image, bool int8 = false, bool items_only = false, bool keep_rare = false,
               bool sort_items = false) const {
    const lorank_image_options options = {sizeof options, int8, items_only, keep_rare, sort_items};
    return Result(lorank_image_write, this, &options, image.data, image.size);
  }

  Result find(uint32_t side, std::string_view row_id, uint32_t& row) const {
    return Result(lorank_model_find, this, side, text(row_id), &row);
  }
  // These two are empty where the model has none, or has no such row.
  std::string_view id_of(uint32_t side, uint32_t row) const {
    lorank_text name = {"", 0};
    lorank_model_name(this, side, row, &name, nullptr, nullptr);
    return {name.bytes, name.size};
  }
  std::string_view label_of(uint32_t side, uint32_t row) const {
    lorank_text name = {"", 0};
    lorank_model_name(this, side, row, nullptr, &name, nullptr);
    return {name.bytes, name.size};
  }

  // `whom` is a user, a profile, or histories of one row, which are a visitor's. `query` may bring
  // filters, `keep_seen`, and a user's fresh events.
  template <class Whom, uint32_t capacity>
  Result recommend(const Whom& whom, List<capacity>& list, const Workspace& workspace,
                   lorank_query query = sized<lorank_query>()) const {
    uint32_t user = 0;
    address(query, whom, user);
    return top(query, list.view(), workspace);
  }
  // The liked items that add most to the score that the same query gives `item`.
  template <class Whom, uint32_t capacity>
  Result explain(const Whom& whom, uint32_t item, List<capacity>& list, const Workspace& workspace,
                 lorank_query query = sized<lorank_query>()) const {
    uint32_t user = 0;
    address(query, whom, user);
    query.count = 1;
    const lorank_list reasons = list.view();
    return Result(lorank_model_explain, this, &query, item, &reasons, &workspace);
  }
  template <uint32_t capacity>
  Result similar(uint32_t item, List<capacity>& list, const Workspace& workspace,
                 lorank_query query = sized<lorank_query>()) const {
    query.items = &item;
    query.metric = LORANK_COSINE;
    return top(query, list.view(), workspace);
  }

  Result fold(uint32_t side, const lorank_matrix& interactions, Span<float> vectors,
              const Workspace& workspace) const {
    return Result(lorank_model_fold, this, side, &interactions,
                  holding(vectors, interactions.row_count), &workspace);
  }
  Result infer(const lorank_matrix& counts, Span<float> mixtures,
               const Workspace& workspace) const {
    return Result(lorank_model_infer, this, &counts, holding(mixtures, counts.row_count),
                  &workspace);
  }

  // These two need an Overlay. `user_count` is the number of users that an item was folded in from,
  // and otherwise 0.
  Result add(uint32_t side, std::string_view row_id, Span<const float> vector, uint32_t user_count,
             uint32_t& row) {
    return Result(lorank_overlay_add, this, side, text(row_id), holding(vector, 1), user_count,
                  &row);
  }
  Result retire(uint32_t item) { return Result(lorank_overlay_retire, this, item); }

 private:
  static lorank_text text(std::string_view string) {
    return {string.data(), static_cast<uint32_t>(string.size())};
  }
  // The query points to `user`, which must outlast it.
  template <class Whom>
  static void address(lorank_query& query, const Whom& whom, [[maybe_unused]] uint32_t& user) {
    if constexpr (std::is_same_v<Whom, lorank_profile>) {
      query.profile = &whom;
    } else if constexpr (std::is_same_v<Whom, lorank_histories>) {
      query.histories = &whom;
    } else {
      static_assert(std::is_convertible_v<Whom, uint32_t>, "a user, a *profile or histories");
      user = static_cast<uint32_t>(whom);
      query.users = &user;
    }
  }
  // Null for a span that is too short, which the call then refuses.
  template <class Float>
  Float* holding(Span<Float> vectors, uint32_t count) const {
    return vectors.size() < uint64_t{count} * rank ? nullptr : vectors.data();
  }
  Result top(lorank_query& query, const lorank_list& list, const Workspace& workspace) const {
    query.count = 1;
    return Result(lorank_model_top, this, &query, &list, &workspace);
  }
};

// One user who keeps learning, on a model of up to this rank.
template <uint32_t rank, uint32_t capacity>
class Profile {
 public:
  Result open(const Model& model, const Workspace& workspace, uint32_t flags = 0,
              Bytes saved = {}) {
    return Result(lorank_profile_open, handle(), sizeof memory_, &model, capacity, flags,
                  saved.data, saved.size, &workspace);
  }
  Result update(const Model& model, Span<const uint32_t> items, const Workspace& workspace,
                uint32_t feedback = LORANK_LIKE) {
    return Result(lorank_profile_update, handle(), &model, items.data(),
                  static_cast<uint32_t>(items.size()), feedback, &workspace);
  }
  Result save(Memory bytes, uint64_t& written) const {
    return Result(lorank_profile_save, &**this, bytes.data, bytes.size, &written);
  }
  const lorank_profile& operator*() const {
    return *reinterpret_cast<const lorank_profile*>(memory_);
  }

 private:
  lorank_profile* handle() { return reinterpret_cast<lorank_profile*>(memory_); }

  Storage<LORANK_PROFILE_SIZE(rank, capacity)> memory_ = {};
};

// Room for rows beside a model of up to this rank. It must outlast the model's use.
template <uint32_t rank, uint32_t items, uint32_t users = 0, uint32_t retired = 0>
class Overlay {
 public:
  Result open(Model& model, Bytes saved = {}) {
    const lorank_overlay_options options = {sizeof options, items, users, retired};
    return Result(lorank_overlay_open, reinterpret_cast<lorank_overlay*>(memory_), sizeof memory_,
                  &model, &options, saved.data, saved.size);
  }
  Result save(Memory bytes, uint64_t& written) const {
    return Result(lorank_overlay_save, reinterpret_cast<const lorank_overlay*>(memory_), bytes.data,
                  bytes.size, &written);
  }

 private:
  Storage<LORANK_OVERLAY_SIZE(rank, items, users, retired)> memory_ = {};
};

// A training job: set `options`, init, and step until `progress.finished`. It borrows its input,
// its state and the workspace's scratch.
template <class Handle, class Options, class Input, auto c_defaults, auto c_measure, auto c_init,
          auto c_step, auto c_view>
class Trainer {
 public:
  explicit Trainer(const Input& input) : input_(input) {
    c_defaults(&options, sizeof options, nullptr);
  }

  Result measure(lorank_sizes& sizes, uint32_t worker_count = 1) const {
    return Result(c_measure, &options, &input_, worker_count, &sizes);
  }
  Result init(Memory state, const Workspace& workspace, const lorank_model* start = nullptr) {
    Result result(c_init, static_cast<Handle*>(state.data), state.size, &options, &input_, start,
                  &workspace);
    if (result) {
      handle_ = static_cast<Handle*>(state.data);
      workspace_ = workspace;
      progress = {};
    }
    return result;
  }
  Result step(uint64_t budget = LORANK_UNTIL_FINISHED) {
    return Result(c_step, handle_, &input_, budget, &workspace_, &progress);
  }
  // A recommender's model borrows the input too, so that it knows what each user has.
  Result view(Model& model) {
    Result result(c_view, handle_, &model);
    if (result) lend(input_, model);
    return result;
  }

  Options options = {};
  lorank_progress progress = {};

 private:
  static void lend(const lorank_matrix& /*counts*/, Model& /*model*/) {}
  static void lend(const lorank_ranker_input& input, Model& model) {
    model.seen = *input.interactions;
    if (input.histories != nullptr) model.histories = *input.histories;
  }

  Input input_;
  Handle* handle_ = nullptr;
  lorank_workspace workspace_ = {};
};

using Plsa = Trainer<lorank_plsa, lorank_plsa_options, lorank_matrix, lorank_plsa_defaults,
                     lorank_plsa_measure, lorank_plsa_init, lorank_plsa_step, lorank_plsa_view>;
using Ranker =
    Trainer<lorank_ranker, lorank_ranker_options, lorank_ranker_input, lorank_ranker_defaults,
            lorank_ranker_measure, lorank_ranker_init, lorank_ranker_step, lorank_ranker_view>;

}  // namespace v1
}  // namespace lorank

#endif  // LORANK_HPP
