// Writes a model, with the rows of its overlay, as an image.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/arguments.hpp"
#include "core/order.hpp"
#include "model/checksum.hpp"
#include "model/id_index.hpp"
#include "model/image.hpp"
#include "model/overlay.hpp"
#include "model/prior.hpp"
#include "model/sketch.hpp"

namespace lorank {
namespace {

// Returns the scale, at which the largest value is 127 units.
float quantise(const float* vector, uint32_t rank, int8_t* units) {
  float largest = 0;
  for (uint32_t k = 0; k < rank; ++k) largest = std::max(largest, std::abs(vector[k]));
  const float scale = largest / 127;
  for (uint32_t k = 0; scale > 0 && k < rank; ++k) {
    const float exact = std::clamp(vector[k] / scale, -127.0F, 127.0F);
    units[k] = static_cast<int8_t>(exact + std::copysign(0.5F, exact));
  }
  return scale;
}

// Copies `seen` without its stored zeros, unless the arrays are null, and counts its entries.
uint32_t copy_seen(const lorank_matrix& seen, uint32_t row_count, uint32_t* offsets,
                   uint32_t* items) {
  uint32_t count = 0;
  for (uint32_t row = 0; row < row_count; ++row) {
    const SparseRow entries = row < seen.row_count ? row_of(seen, row) : SparseRow{};
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      if (!entries.holds(entry)) continue;
      if (items != nullptr) items[count] = entries.columns[entry];
      ++count;
    }
    if (offsets != nullptr) offsets[row + 1] = count;
  }
  return count;
}

// ---- The image ----

enum class Name { id, label };

class Export {
 public:
  Export(const Model& model, const lorank_image_options& options)
      : model_(model),
        options_(options),
        hides_rare_(options.items_only != 0 && options.keep_rare == 0) {}

  Status plan(lorank_error* error) {
    header_.magic = ImageHeader::expected_magic;
    header_.version = LORANK_FORMAT_VERSION;
    header_.model_id = model_.imported ? id_of_factors(model_.items, model_.rank) : model_.id;
    header_.kind = model_.kind;
    header_.rank = model_.rank;
    header_.document_prior = model_.settings.document_prior;
    header_.count_unit = model_.settings.count_unit;
    header_.tokens = model_.tokens;
    const bool sketched = !is_microcontroller && !is_topic_model() &&
                          deserves_sketch(row_count(model_, LORANK_ITEMS), model_.rank);
    header_.flags = (options_.int8 != 0 ? ImageHeader::int8_flag : 0) |
                    (sketched ? ImageHeader::sketch_flag : 0) |
                    (model_.term_sources != nullptr ? ImageHeader::sources_flag : 0) |
                    (model_.prior != nullptr ? ImageHeader::prior_flag : 0) |
                    (counts_users() ? ImageHeader::user_counts_flag : 0);
    header_.seen_count = LORANK_NONE;
    header_.sides[LORANK_USERS] = {0, LORANK_NONE, LORANK_NONE};
    LORANK_TRY(plan_side(LORANK_ITEMS, error));
    LORANK_TRY(check_items(error));
    if (model_.mix != nullptr) plan_mix();
    if (options_.items_only != 0) return LORANK_OK;
    LORANK_TRY(plan_side(LORANK_USERS, error));
    if (is_present(&model_.histories)) LORANK_TRY(plan_histories(error));
    return model_.seen.offsets == nullptr ? LORANK_OK : plan_seen(error);
  }

  Status write(void* image, uint64_t size, lorank_error* error) {
    const ImageLayout layout(header_);
    const auto needed = static_cast<size_t>(header_.size = layout.size);
    if (needed != layout.size) {
      return fail(error, LORANK_TOO_LARGE, "the size overflows the address space");
    }
    LORANK_TRY(check_buffer(image, size, needed, image_alignment, error));
    LORANK_TRY(check_apart({image, needed}, model_, error));
    const uint32_t side_count = options_.items_only != 0 ? 1 : 2;
    LORANK_TRY(check_ids_differ(model_, side_count, image, size, needed, error));

    std::memset(image, 0, needed);
    Model written;
    read_image(header_, layout, image, written);
    if (options_.items_only != 0 && options_.sort_items != 0) sort_items(layout, image);
    write_item_counts(layout, image);
    if (layout.mix.is_present()) write_mix(*layout.mix.in(image));
    for (uint32_t side = LORANK_ITEMS; side <= LORANK_USERS; ++side) {
      const ImageLayout::Side& out = layout.sides[side];
      const lorank_table& table = table_of(written, side);
      for (uint32_t row = 0; row < table.count; ++row) write_row(side, row, out, image);
      if (out.labels.offsets.is_present()) copy_names(side, Name::label, out.labels, image);
      if (!out.ids.offsets.is_present()) continue;
      copy_names(side, Name::id, out.ids, image);
      LORANK_TRY(index_ids(table.ids, {0, table.count}, out.id_index.in(image), error));
    }
    if (layout.event_offsets.is_present()) write_histories(layout, image);
    if (layout.prior.is_present()) {
      std::copy_n(model_.prior, prior_size(model_.kind, model_.rank), layout.prior.in(image));
    }
    if (layout.seen_offsets.is_present()) {
      copy_seen(model_.seen, written.users.count, layout.seen_offsets.in(image),
                layout.seen_items.in(image));
    }
    if (!is_microcontroller && layout.sketch.is_present()) {
      build_sketch(written, layout.sketch.in(image));
    }
    std::memcpy(image, &header_, sizeof header_);
    seal(image, needed);
    return LORANK_OK;
  }

 private:
  bool is_topic_model() const { return model_.kind == LORANK_PLSA; }

  bool counts_users() const {
    return !is_topic_model() && (model_.user_counts != nullptr || model_.overlay != nullptr);
  }

  // The model's row that goes to a place of the image, and the place that an item goes to.
  uint32_t row_at(uint32_t side, uint32_t place) const {
    return side == LORANK_ITEMS && order_ != nullptr ? order_[place].row : place;
  }
  uint32_t place_of(uint32_t item) const { return order_ != nullptr ? order_[item].key : item; }

  // The order lies where the ids' index will. Hidden terms have no ids, and keep their places.
  void sort_items(const ImageLayout& layout, void* image) {
    if (model_.items.ids.offsets == nullptr) return;
    IndexEntry* const order = layout.sides[LORANK_ITEMS].id_index.in(image);
    const uint32_t count = header_.sides[LORANK_ITEMS].count;
    const auto id = [&](uint32_t item) { return id_of(model_, LORANK_ITEMS, item); };
    uint32_t named_count = 0;
    for (uint32_t item = 0; item < count; ++item) {
      if (id(item).size > 0) order[named_count++].row = item;
    }
    heap_sort(order, named_count,
              [&](IndexEntry a, IndexEntry b) { return comes_before(id(a.row), id(b.row)); });
    for (uint32_t place = count; place-- > 0;) {
      const uint32_t item = id(place).size > 0 ? order[--named_count].row : place;
      order[place].row = item;
      if (item != place) header_.model_id = checksum(&item, sizeof item, header_.model_id);
    }
    for (uint32_t place = 0; place < count; ++place) order[order[place].row].key = place;
    order_ = order;
  }

  // Whether a row comes from one user or one document alone, and is to be left out. A term of no
  // document goes too, or the blanks would tell which terms had one.
  bool is_hidden(uint32_t side, uint32_t row) const {
    if (!hides_rare_ || side != LORANK_ITEMS) return false;
    if (!is_topic_model()) return user_count_of(model_, row) == 1;
    return row < model_.items.count && model_.term_sources != nullptr &&
           model_.term_sources[row] != several_sources;
  }

  const lorank_strings& stored_names(uint32_t side, Name name) const {
    return name == Name::id ? table_of(model_, side).ids : table_of(model_, side).labels;
  }

  // Where only added rows have ids, the model's own get their numbers, written in `digits`.
  lorank_text name_of(uint32_t side, Name name, uint32_t row, char (&digits)[10]) const {
    if (is_topic_model() && is_hidden(side, row)) return {"", 0};
    if (row >= table_of(model_, side).count) {
      return name == Name::id ? id_of(model_, side, row) : lorank_text{"", 0};
    }
    const lorank_strings& stored = stored_names(side, name);
    if (stored.offsets != nullptr) return text_of(stored, row);
    uint32_t size = 0;
    for (; row > 0 || size == 0; row /= 10) {
      digits[sizeof digits - ++size] = static_cast<char>('0' + row % 10);
    }
    return {digits + sizeof digits - size, size};
  }

  // Copies one side's ids or labels, unless the image is null, and counts their bytes.
  uint64_t copy_names(uint32_t side, Name name, const ImageLayout::Names& out, void* image) const {
    uint64_t size = 0;
    for (uint32_t row = 0; row < row_count(model_, side); ++row) {
      char digits[10];
      const lorank_text text = name_of(side, name, row_at(side, row), digits);
      if (image != nullptr) std::memcpy(out.bytes.in(image) + size, text.bytes, text.size);
      size += text.size;
      if (image != nullptr) out.offsets.in(image)[row + 1] = static_cast<uint32_t>(size);
    }
    return size;
  }

  Status plan_names(uint32_t side, Name name, uint32_t& byte_count, lorank_error* error) const {
    const uint32_t own_count = table_of(model_, side).count;
    const lorank_strings& stored = stored_names(side, name);
    bool present = stored.offsets != nullptr;
    for (uint32_t row = 0; present && row < own_count; ++row) {
      if (text_of(stored, row).size != stored.offsets[row + 1] - stored.offsets[row]) {
        return fail_at(error, LORANK_BAD_ARGUMENT, "row {}: an id or label is out of bounds", row);
      }
    }
    // Added rows need no stored ids if theirs are just their numbers.
    for (uint32_t row = own_count; name == Name::id && row < row_count(model_, side); ++row) {
      present = present || key_of(model_, side, row) != row;
    }
    const uint64_t size = present ? copy_names(side, name, {}, nullptr) : 0;
    if (size >= LORANK_NONE) return fail(error, LORANK_TOO_LARGE, "ids or labels pass 4 GB");
    byte_count = present ? static_cast<uint32_t>(size) : LORANK_NONE;
    return LORANK_OK;
  }

  Status plan_side(uint32_t side, lorank_error* error) {
    ImageHeader::Side& counts = header_.sides[side];
    counts.count = row_count(model_, side);
    LORANK_TRY(plan_names(side, Name::id, counts.id_bytes, error));
    return plan_names(side, Name::label, counts.label_bytes, error);
  }

  // `seen` may cover the overlay's rows, or stop before them.
  Status plan_seen(lorank_error* error) {
    const lorank_matrix& seen = model_.seen;
    LORANK_TRY(check_matrix(&seen, error));
    LORANK_TRY(check_shape(
        seen, std::clamp(seen.row_count, model_.users.count, row_count(model_, LORANK_USERS)),
        std::clamp(seen.column_count, model_.items.count, row_count(model_, LORANK_ITEMS)), error));
    header_.seen_count = copy_seen(seen, seen.row_count, nullptr, nullptr);
    return LORANK_OK;
  }

  // Histories too may stop before the overlay's rows.
  Status plan_histories(lorank_error* error) {
    const lorank_histories& histories = model_.histories;
    const uint32_t rows =
        std::clamp(histories.row_count, model_.users.count, row_count(model_, LORANK_USERS));
    LORANK_TRY(check_histories(histories, rows, row_count(model_, LORANK_ITEMS), error));
    header_.event_count = histories.event_count;
    header_.half_life = histories.half_life;
    header_.flags |= ImageHeader::histories_flag |
                     (histories.values != nullptr ? ImageHeader::values_flag : 0) |
                     (histories.times != nullptr ? ImageHeader::times_flag : 0);
    return LORANK_OK;
  }

  void write_histories(const ImageLayout& layout, void* image) const {
    const lorank_histories& histories = model_.histories;
    for (uint32_t row = 0; row <= header_.sides[LORANK_USERS].count; ++row) {
      layout.event_offsets.in(image)[row] = histories.offsets[std::min(row, histories.row_count)];
    }
    const auto copy = [&](const auto* from, auto section) {
      if (from != nullptr) std::memcpy(section.in(image), from, sizeof *from * header_.event_count);
    };
    copy(histories.events, layout.events);
    copy(histories.values, layout.event_values);
    copy(histories.times, layout.event_times);
  }

  // An items-only image has no known user, so one who is added to it is taken for a visitor.
  uint32_t source_of(uint32_t question) const {
    const bool is_gone = options_.items_only != 0 && asker_of(question) == Asker::known;
    return is_gone ? question_for(Asker::visitor, keeps_seen(question)) : question;
  }

  // Copies an item's links, unless `out` is null, and counts them.
  uint32_t copy_links(uint32_t item, Link* out) const {
    uint32_t count = 0;
    for (Link link : model_.mix->links_from(item)) {
      const uint32_t other = link.item();
      if (other >= model_.items.count || (hides_rare_ && link.is_of_one_user())) continue;
      if (is_hidden(LORANK_ITEMS, item) || is_hidden(LORANK_ITEMS, other)) continue;
      link.bits += place_of(other) - other;
      if (out != nullptr) out[count] = link;
      ++count;
    }
    if (out != nullptr && order_ != nullptr) {
      heap_sort(out, count, [](Link a, Link b) { return a.item() < b.item(); });
    }
    return count;
  }

  // What decides a question's biases: those of the model's own items, and of the added ones.
  using Biases = std::pair<const float*, Overlay::Bias>;
  Biases biases_of(uint32_t question) const {
    const bool has_added = row_count(model_, LORANK_ITEMS) > model_.items.count;
    return {model_.mix->biases_for(source_of(question)),
            has_added ? model_.overlay->biases[source_of(question)] : Overlay::Bias{}};
  }

  // Only the biases and links that some question has a use for are kept.
  void plan_mix() {
    mix_ = *model_.mix;
    mix_.item_count = header_.sides[LORANK_ITEMS].count;
    mix_.bias_row_count = mix_.link_count = 0;
    bool has_links = false;
    for (uint32_t question = 0; question < question_count; ++question) {
      mix_.weights[question] = model_.mix->weights[source_of(question)];
      has_links = has_links || mix_.weights[question].has_links();
      const Biases biases = biases_of(question);
      uint32_t same = 0;
      while (biases_of(same) != biases) ++same;
      mix_.bias_rows[question] = biases == Biases{} ? LORANK_NONE
                                 : same < question  ? mix_.bias_rows[same]
                                                    : mix_.bias_row_count++;
    }
    for (uint32_t item = 0; has_links && item < model_.items.count; ++item) {
      mix_.link_count += copy_links(item, nullptr);
    }
    header_.flags |= ImageHeader::mix_flag;
    header_.bias_row_count = mix_.bias_row_count;
    header_.link_count = mix_.link_count;
  }

  void write_mix(Mix& mix) const {
    mix = mix_;
    for (uint32_t place = 0, link_count = 0; place < mix.item_count; ++place) {
      const uint32_t item = row_at(LORANK_ITEMS, place);
      const bool has_bias = !is_hidden(LORANK_ITEMS, item);
      for (uint32_t question = 0; has_bias && question < question_count; ++question) {
        if (mix.bias_rows[question] == LORANK_NONE) continue;
        const float* const own = biases_of(question).first;
        mix.bias_row(mix.bias_rows[question]).in(&mix)[place] =
            item >= model_.items.count ? added_bias_of(model_, source_of(question), item)
            : own != nullptr           ? own[item]
                                       : 0;
      }
      if (mix.link_count == 0) continue;
      link_count += copy_links(item, mix.links().in(&mix) + link_count);
      mix.link_offsets().in(&mix)[place + 1] = link_count;
    }
  }

  Status check_items(lorank_error* error) const {
    for (uint32_t item = 0; item < model_.items.count; ++item) {
      if (!std::isfinite(popularity_of(model_, item))) {
        return fail_at(error, LORANK_BAD_ARGUMENT, "item {}: popularity is not finite", item);
      }
    }
    bool hides_any = false;
    bool lists_any = is_topic_model();
    for (uint32_t item = 0; item < row_count(model_, LORANK_ITEMS) && !lists_any; ++item) {
      hides_any = hides_any || is_hidden(LORANK_ITEMS, item);
      lists_any = is_listed(model_, item) && !is_hidden(LORANK_ITEMS, item);
    }
    LORANK_TRY(require(
        lists_any || !hides_any,
        "every item has only one user, so an items-only image would list none: set keep_rare",
        error));
    const bool named =
        model_.items.ids.offsets != nullptr || model_.items.labels.offsets != nullptr;
    return require(
        !(hides_rare_ && is_topic_model() && named && model_.term_sources == nullptr),
        "this model does not say which terms only one document had: fit it again, or set keep_rare",
        error);
  }

  void write_row(uint32_t side, uint32_t place, const ImageLayout::Side& out, void* image) const {
    const uint32_t row = row_at(side, place);
    float& norm = out.norms.in(image)[place];
    norm = is_hidden(side, row) ? unlisted_norm : write_vector(side, row, place, out, image);
    if (side == LORANK_ITEMS && !is_listed(model_, row)) {
      norm = is_retired(model_, row) ? retired_norm : unlisted_norm;
    }
  }

  // Returns its norm as it is stored.
  float write_vector(uint32_t side, uint32_t row, uint32_t place, const ImageLayout::Side& out,
                     void* image) const {
    const uint32_t rank = model_.rank;
    const size_t start = size_t{place} * stride_for(rank, out.scales.is_present());
    if (!out.scales.is_present()) {
      float* vector = Slot<float>{out.rows.offset}.in(image) + start;
      copy_row(model_, side, row, vector);
      return norm_of(vector, rank);
    }
    int8_t* units = Slot<int8_t>{out.rows.offset}.in(image) + start;
    float& scale = out.scales.in(image)[place];
    const lorank_table table = table_holding(model_, side, row);
    const size_t source = size_t{row} * table.stride;
    if (table.scales == nullptr) {
      scale = as_stored(quantise(static_cast<const float*>(table.rows) + source, rank, units));
    } else {
      std::copy_n(static_cast<const int8_t*>(table.rows) + source, rank, units);
      scale = table.scales[row];
    }
    int32_t squares = 0;
    for (uint32_t k = 0; k < rank; ++k) squares += units[k] * units[k];
    return std::abs(scale) * std::sqrt(static_cast<float>(squares));
  }

  void write_item_counts(const ImageLayout& layout, void* image) const {
    // To a topic model, a popularity of 0 means a term that training never saw.
    const bool all_known = is_topic_model() && model_.popularity == nullptr;
    for (uint32_t place = 0; place < header_.sides[LORANK_ITEMS].count; ++place) {
      const uint32_t item = row_at(LORANK_ITEMS, place);
      if (is_hidden(LORANK_ITEMS, item)) continue;
      layout.popularity.in(image)[place] = all_known ? 1 : popularity_of(model_, item);
      if (counts_users()) layout.user_counts.in(image)[place] = user_count_of(model_, item);
      if (!layout.term_sources.is_present()) continue;
      layout.term_sources.in(image)[place] =
          item < model_.items.count ? model_.term_sources[item] : several_sources;
    }
  }

  const Model& model_;
  const lorank_image_options& options_;
  const bool hides_rare_;
  ImageHeader header_ = {};
  Mix mix_ = {};
  const IndexEntry* order_ = nullptr;  // Null if no item moves.
};

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_image_write(const lorank_model* given, const lorank_image_options* given_options,
                           void* image, uint64_t image_size, lorank_error* error) {
  Model model;
  lorank_image_options options{};
  LORANK_TRY(read_any_model(given, model, error));
  if (given_options != nullptr) LORANK_TRY(read_sized(given_options, options, error));
  Export writer(model, options);
  LORANK_TRY(writer.plan(error));
  return writer.write(image, image_size, error);
}
