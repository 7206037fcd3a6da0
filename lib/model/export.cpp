// Writes a model, with the rows of its overlay, as an image.
#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "core/arguments.hpp"
#include "core/order.hpp"
#include "model/checksum.hpp"
#include "model/id_index.hpp"
#include "model/image.hpp"
#include "model/overlay.hpp"
#include "model/prior.hpp"
#include "model/sketch.hpp"
#include "model/stored_row.hpp"

namespace lorank {
namespace {

enum class Name { id, label };

// An item with more links than this is taken for damaged, and has none.
constexpr uint32_t most_stored_links = 64;

// A plan reads the whole model, and finds the image's header. The image is then put together in
// the order of its bytes, so that it can go out whole or by pages.
class Export {
 public:
  Export(const Model& model, const lorank_image_options& options)
      : model_(model),
        options_(options),
        hides_rare_(options.items_only != 0 && options.keep_rare == 0) {}

  Status plan(bool is_paged, lorank_error* error) {
    header_.magic = ImageHeader::expected_magic;
    header_.version = LORANK_FORMAT_VERSION;
    header_.model_id = is_imported(model_) ? id_of_factors(model_) : model_.id;
    header_.kind = model_.kind;
    header_.rank = model_.rank;
    header_.document_prior = model_.document_prior;
    header_.count_unit = model_.count_unit;
    header_.tokens = model_.tokens;
    header_.stop_word_bytes = hides_rare_ ? 0 : model_.stop_words.size;  // They may be names.
    const bool sketched = !is_microcontroller && !is_paged && !is_topic_model() &&
                          deserves_sketch(row_count(model_, LORANK_ITEMS), model_.rank);
    const bool has_prior =
        (is_topic_model() ? own_of(model_).topic_sizes : own_of(model_).prior) != nullptr;
    header_.flags = (options_.int8 != 0 ? ImageHeader::int8_flag : 0) |
                    (sketched ? ImageHeader::sketch_flag : 0) |
                    (term_sources() != nullptr ? ImageHeader::sources_flag : 0) |
                    (has_prior ? ImageHeader::prior_flag : 0) |
                    (counts_users() ? ImageHeader::user_counts_flag : 0) |
                    (model_.keep_english != 0 ? ImageHeader::english_flag : 0);
    header_.seen_count = LORANK_NONE;
    header_.sides[LORANK_USERS] = {0, LORANK_NONE, LORANK_NONE};
    LORANK_TRY(plan_side(LORANK_ITEMS, error));
    LORANK_TRY(check_items(error));
    if (model_.mix != nullptr) plan_mix();
    if (options_.items_only == 0) {
      LORANK_TRY(plan_side(LORANK_USERS, error));
      if (is_present(&model_.histories)) LORANK_TRY(plan_histories(error));
      if (model_.seen.offsets != nullptr) LORANK_TRY(plan_seen(error));
    }
    header_.size = ImageLayout(header_).size;
    if (size() == header_.size) return LORANK_OK;
    return fail(error, LORANK_TOO_LARGE, "the size overflows the address space");
  }

  size_t size() const { return static_cast<size_t>(header_.size); }
  const Model& model() const { return model_; }

  // The items' order lies where their index will, so the indexes are made last.
  Status write_whole(void* image, uint64_t image_size, lorank_error* error) {
    LORANK_TRY(check_buffer(image, image_size, size(), image_alignment, error));
    LORANK_TRY(check_apart({image, size()}, model_, error));
    const uint32_t side_count = options_.items_only != 0 ? 1 : 2;
    LORANK_TRY(check_ids_differ(model_, side_count, image, image_size, size(), error));

    const ImageLayout layout(header_);
    Writer out;
    out.open(image, 0, size());
    sort_items(out.steps, layout.sides[LORANK_ITEMS].id_index.in(image));
    put_image(out);
    Model written;
    read_image(header_, layout, image, written);
    for (uint32_t side = LORANK_ITEMS; side <= LORANK_USERS; ++side) {
      const lorank_table& table = table_of(written, side);
      if (!has_ids(side)) continue;
      LORANK_TRY(
          index_ids(table.ids, {0, table.count}, layout.sides[side].id_index.in(image), error));
    }
    if (!is_microcontroller && layout.sketch.is_present())
      build_sketch(written, layout.sketch.in(image));
    seal(image, size());
    return LORANK_OK;
  }

  // Pages cannot be sorted in, so `room` holds the items' order and both indexes.
  uint32_t entries_for_pages() const {
    return (sorts() ? count(LORANK_ITEMS) : 0) + index_size(LORANK_ITEMS) +
           index_size(LORANK_USERS);
  }
  Status write_page(Pages& pages, IndexEntry* room, lorank_error* error) {
    if (!has_indexes_) {
      indexes_[LORANK_ITEMS] = room;
      indexes_[LORANK_USERS] = room + index_size(LORANK_ITEMS);
      sort_items(pages.steps(), indexes_[LORANK_USERS] + index_size(LORANK_USERS));
      for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
        const auto id_at = [&](uint32_t place, Digits& digits) {
          return name_of(side, Name::id, row_at(side, place), digits);
        };
        LORANK_TRY(index_ids(pages.steps(), id_at, {0, index_size(side)}, indexes_[side], error));
      }
      if (!pages.steps().are_done()) return pages.come_again(size());
      pages.steps().restart();
      has_indexes_ = true;
    }
    return pages.write(
        size(), [&](Writer& out) { put_image(out); }, error);
  }

 private:
  bool is_topic_model() const { return model_.kind == LORANK_PLSA; }
  const uint32_t* term_sources() const { return own_of(model_).term_sources; }

  uint32_t count(uint32_t side) const { return header_.sides[side].count; }
  bool has_ids(uint32_t side) const { return header_.sides[side].id_bytes != LORANK_NONE; }
  uint32_t index_size(uint32_t side) const { return has_ids(side) ? count(side) : 0; }
  bool sorts() const {
    return options_.items_only != 0 && options_.sort_items != 0 &&
           model_.items.ids.offsets != nullptr;
  }

  bool counts_users() const {
    return !is_topic_model() && (model_.user_counts != nullptr || model_.overlay != nullptr);
  }

  // The model's row that goes to a place of the image, and the place that an item goes to.
  uint32_t row_at(uint32_t side, uint32_t place) const {
    return side == LORANK_ITEMS && order_ != nullptr ? order_[place].row : place;
  }
  uint32_t place_of(uint32_t item) const { return order_ != nullptr ? order_[item].key : item; }

  // Hidden terms have no ids, and keep their places.
  void sort_items(Steps& steps, IndexEntry* order) {
    constexpr uint32_t cost = 4;
    if (!sorts()) return;
    const uint32_t item_count = count(LORANK_ITEMS);
    const auto id = [&](uint32_t item) { return id_of(model_, LORANK_ITEMS, item); };
    steps.for_each(item_count, cost, [&](uint32_t item) {
      if (id(item).size > 0) order[named_count_++].row = item;
    });
    heap_sort(steps, order, named_count_, 2 * cost,
              [&](IndexEntry a, IndexEntry b) { return comes_before(id(a.row), id(b.row)); });
    steps.for_each(item_count, cost, [&](uint32_t from_end) {
      const uint32_t place = item_count - 1 - from_end;
      const uint32_t item = id(place).size > 0 ? order[--named_count_].row : place;
      order[place].row = item;
      if (item != place) header_.model_id = checksum(&item, sizeof item, header_.model_id);
    });
    steps.for_each(item_count, 1, [&](uint32_t place) { order[order[place].row].key = place; });
    order_ = order;
  }

  // Whether a row comes from one user or one document alone, and is to be left out. A term of no
  // document goes too, or the blanks would tell which terms had one.
  bool is_hidden(uint32_t side, uint32_t row) const {
    if (!hides_rare_ || side != LORANK_ITEMS) return false;
    if (!is_topic_model()) return user_count_of(model_, row) == 1;
    return row < model_.items.count && term_sources() != nullptr &&
           term_sources()[row] != several_sources;
  }

  const lorank_strings& stored_names(uint32_t side, Name name) const {
    return name == Name::id ? table_of(model_, side).ids : table_of(model_, side).labels;
  }

  // Where only added rows have ids, the model's own get their numbers, written in `digits`.
  lorank_text name_of(uint32_t side, Name name, uint32_t row, Digits& digits) const {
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
    uint64_t size = 0;
    Digits digits;
    for (uint32_t row = 0; present && row < count(side); ++row)
      size += name_of(side, name, row, digits).size;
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

  Status plan_seen(lorank_error* error) {
    const lorank_matrix& seen = model_.seen;
    LORANK_TRY(check_matrix(&seen, error));
    LORANK_TRY(check_shape(seen, expected_count(model_, LORANK_USERS, seen.row_count),
                           expected_count(model_, LORANK_ITEMS, seen.column_count), error));
    header_.seen_count = count_held(entries_of(seen, {0, seen.entry_count}));
    return LORANK_OK;
  }

  Status plan_histories(lorank_error* error) {
    const lorank_histories& histories = model_.histories;
    const uint32_t rows = expected_count(model_, LORANK_USERS, histories.row_count);
    LORANK_TRY(check_histories(histories, rows, row_count(model_, LORANK_ITEMS), error));
    header_.event_count = histories.event_count;
    header_.half_life = histories.half_life;
    header_.flags |= ImageHeader::histories_flag |
                     (histories.values != nullptr ? ImageHeader::values_flag : 0) |
                     (histories.times != nullptr ? ImageHeader::times_flag : 0);
    return LORANK_OK;
  }

  // An items-only image has no known user, so one who is added to it is taken for a visitor.
  uint32_t source_of(uint32_t question) const {
    const bool is_gone = options_.items_only != 0 && asker_of(question) == Asker::known;
    return is_gone ? question_for(Asker::visitor, keeps_seen(question)) : question;
  }

  // The links that an item keeps, to the places of the others but not yet in their order.
  uint32_t read_links(uint32_t item, Link (&links)[most_stored_links]) const {
    const LinkRow own = mix_of(model_)->links_from(item);
    if (own.last - own.first > ptrdiff_t{most_stored_links} || is_hidden(LORANK_ITEMS, item))
      return 0;
    uint32_t link_count = 0;
    for (Link link : own) {
      const uint32_t other = link.item();
      if (other >= model_.items.count || (hides_rare_ && link.is_of_one_user())) continue;
      if (is_hidden(LORANK_ITEMS, other)) continue;
      link.bits += place_of(other) - other;
      links[link_count++] = link;
    }
    return link_count;
  }

  // What decides a question's biases: those of the model's own items, and of the added ones.
  using Biases = std::pair<const float*, Overlay::Bias>;
  Biases biases_of(uint32_t question) const {
    const bool has_added = row_count(model_, LORANK_ITEMS) > model_.items.count;
    return {mix_of(model_)->biases_for(source_of(question)),
            has_added ? model_.overlay->biases[source_of(question)] : Overlay::Bias{}};
  }

  // Only the biases and links that some question has a use for are kept.
  void plan_mix() {
    mix_ = *mix_of(model_);
    mix_.item_count = header_.sides[LORANK_ITEMS].count;
    mix_.bias_row_count = mix_.link_count = 0;
    if (options_.items_only != 0) mix_.last_time[0] = mix_.last_time[1] = 0;  // It is one user's.
    bool has_links = false;
    for (uint32_t question = 0; question < question_count; ++question) {
      mix_.weights[question] = mix_of(model_)->weights[source_of(question)];
      has_links = has_links || mix_.weights[question].has_links();
      const Biases biases = biases_of(question);
      uint32_t same = 0;
      while (biases_of(same) != biases) ++same;
      mix_.bias_rows[question] = biases == Biases{} ? LORANK_NONE
                                 : same < question  ? mix_.bias_rows[same]
                                                    : mix_.bias_row_count++;
    }
    Link links[most_stored_links];
    for (uint32_t item = 0; has_links && item < model_.items.count; ++item)
      mix_.link_count += read_links(item, links);
    header_.flags |= ImageHeader::mix_flag;
    header_.bias_row_count = mix_.bias_row_count;
    header_.link_count = mix_.link_count;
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
        !(hides_rare_ && is_topic_model() && named && term_sources() == nullptr),
        "this model does not say which terms only one document had: fit it again, or set keep_rare",
        error);
  }

  // ---- The bytes, in their order ----

  // An array with a value for each item, which is 0 for those that are hidden.
  template <class ValueOf>
  void put_items(Writer& out, size_t offset, ValueOf value_of) const {
    out.put_each(offset, count(LORANK_ITEMS), 2, [&](uint32_t place) {
      const uint32_t item = row_at(LORANK_ITEMS, place);
      out.put(is_hidden(LORANK_ITEMS, item) ? 0 : value_of(item));
    });
  }

  // The ends of rows follow an offset of 0.
  static size_t ends_of(Slot<uint32_t> offsets) { return offsets.offset + sizeof(uint32_t); }

  void put_names(Writer& out, uint32_t side, Name name, const ImageLayout::Names& at) const {
    Digits digits;
    const auto text = [&](uint32_t place) {
      return name_of(side, name, row_at(side, place), digits);
    };
    out.put_each(ends_of(at.offsets), at.offsets.is_present() ? count(side) : 0, 2,
                 [&](uint32_t place) { out.put_end(text(place).size); });
    out.put_each(at.bytes.offset, count(side), 2, [&](uint32_t place) {
      const lorank_text own = text(place);
      out.put(own.bytes, own.size);
    });
  }

  float norm_at(uint32_t side, uint32_t row) const {
    if (side == LORANK_ITEMS && !is_listed(model_, row))
      return is_retired(model_, row) ? retired_norm : unlisted_norm;
    if (is_hidden(side, row)) return unlisted_norm;
    return StoredRow(model_, side, row, options_.int8 != 0).norm();
  }

  void put_side(Writer& out, uint32_t side, const ImageLayout::Side& at) const {
    const bool int8 = options_.int8 != 0;
    const uint32_t rank = model_.rank;
    const uint32_t value_size = int8 ? 1 : sizeof(float);
    out.put_each(at.rows.offset, count(side), 4 + rank, [&](uint32_t place) {
      const uint32_t row = row_at(side, place);
      const uint32_t kept = is_hidden(side, row) ? 0 : rank;
      if (kept > 0) StoredRow(model_, side, row, int8).put(out);
      out.skip(size_t{stride_for(rank, int8) - kept} * value_size);
    });
    out.put_each(at.scales.offset, count(side), 4 + rank / 4, [&](uint32_t place) {
      const uint32_t row = row_at(side, place);
      out.put(is_hidden(side, row) ? 0 : StoredRow(model_, side, row, int8).scale());
    });
    out.put_each(at.norms.offset, count(side), 16 + 2 * rank,
                 [&](uint32_t place) { out.put(norm_at(side, row_at(side, place))); });
    put_names(out, side, Name::id, at.ids);
    if (indexes_[side] != nullptr) out.put_all(at.id_index, indexes_[side], count(side));
    put_names(out, side, Name::label, at.labels);
  }

  // Without its stored zeros.
  void put_seen(Writer& out, const ImageLayout& at) const {
    const lorank_matrix& seen = model_.seen;
    const SparseRow all = entries_of(seen, {0, seen.entry_count});
    const bool has_zeros = header_.seen_count < all.size;
    out.put_each(ends_of(at.seen_offsets), count(LORANK_USERS), 1, [&](uint32_t user) {
      const SparseRow own = user < seen.row_count ? row_of(seen, user) : SparseRow{};
      out.put_end(has_zeros ? count_held(own) : own.size);
      out.steps.spend(has_zeros ? own.size / 8 : 0);
    });
    if (!has_zeros) return out.put_all(at.seen_items, all.columns, all.size);
    out.put_each(at.seen_items.offset, all.size, 1, [&](uint32_t entry) {
      if (all.holds(entry)) out.put(all.columns[entry]);
    });
  }

  void put_histories(Writer& out, const ImageLayout& at) const {
    const lorank_histories& histories = model_.histories;
    out.put_each(at.event_offsets.offset, count(LORANK_USERS) + 1, 1, [&](uint32_t user) {
      out.put(histories.offsets[std::min(user, histories.row_count)]);
    });
    out.put_all(at.events, histories.events, header_.event_count);
    out.put_all(at.event_values, histories.values, header_.event_count);
    out.put_all(at.event_times, histories.times, header_.event_count);
  }

  void put_mix(Writer& out, Slot<Mix> at) const {
    out.put_all(at, &mix_, 1);
    for (uint32_t question = 0, row = 0; question < question_count; ++question) {
      if (mix_.bias_rows[question] != row) continue;
      const float* const own = biases_of(question).first;
      put_items(out, at.offset + mix_.bias_row(row++).offset, [&](uint32_t item) {
        if (item >= model_.items.count) return added_bias_of(model_, source_of(question), item);
        return own != nullptr ? own[item] : 0;
      });
    }
    if (mix_.link_count == 0) return;
    Link links[most_stored_links];
    const auto read = [&](uint32_t place) {
      const uint32_t link_count = read_links(row_at(LORANK_ITEMS, place), links);
      out.steps.spend(uint64_t{link_count} * (sorts() ? 4 : 2));
      return link_count;
    };
    out.put_each(at.offset + ends_of(mix_.link_offsets()), mix_.item_count, 16,
                 [&](uint32_t place) { out.put_end(read(place)); });
    out.put_each(at.offset + mix_.links().offset, mix_.item_count, 16, [&](uint32_t place) {
      const uint32_t link_count = read(place);
      if (sorts()) heap_sort(links, link_count, [](Link a, Link b) { return a.item() < b.item(); });
      out.put(links, link_count * sizeof(Link));
    });
  }

  void put_image(Writer& out) const {
    const ImageLayout at(header_);
    out.put_at(0, &header_, sizeof header_);
    for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) put_side(out, side, at.sides[side]);
    // To a topic model, a popularity of 0 means a term that training never saw.
    const bool all_known = is_topic_model() && model_.popularity == nullptr;
    put_items(out, at.popularity.offset,
              [&](uint32_t item) { return all_known ? 1 : popularity_of(model_, item); });
    if (at.seen_offsets.is_present()) put_seen(out, at);
    put_items(out, at.term_sources.offset, [&](uint32_t item) {
      return item < model_.items.count ? term_sources()[item] : several_sources;
    });
    out.put_all(at.topic_sizes, own_of(model_).topic_sizes, model_.rank);
    out.put_all(at.prior, own_of(model_).prior, prior_size(model_.rank));
    put_items(out, at.user_counts.offset,
              [&](uint32_t item) { return user_count_of(model_, item); });
    put_histories(out, at);
    if (at.mix.is_present()) put_mix(out, at.mix);
    out.put_all(at.stop_words, model_.stop_words.bytes, header_.stop_word_bytes);
  }

  Model model_;
  lorank_image_options options_;
  bool hides_rare_;
  bool has_indexes_ = false;
  uint32_t named_count_ = 0;
  ImageHeader header_ = {};
  Mix mix_ = {};
  const IndexEntry* order_ = nullptr;  // Null if no item moves.
  IndexEntry* indexes_[2] = {};        // Null in a whole image.
};

static_assert(sizeof(Pages) + sizeof(Export) <= LORANK_PAGES_SCRATCH(0, 0));
constexpr uint32_t export_signature = 0x4950524C;  // "LRPI"

Status begin_pages(const Export& planned, void* given, Pages*& pages, lorank_error* error) {
  const size_t size = sizeof planned + sizeof(IndexEntry) * planned.entries_for_pages();
  LORANK_TRY(Pages::open(
      given, export_signature, size,
      [&](Region region) { return overlaps(region, planned.model()); }, pages, error));
  new (&pages->state<Export>()) Export(planned);
  return LORANK_OK;
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_image_write(const lorank_model* given, const lorank_image_options* given_options,
                           void* image, uint64_t image_size, lorank_error* error) {
  const bool is_paged = image_size == LORANK_PAGED;
  auto* const given_pages = static_cast<lorank_pages*>(image);
  Pages* pages = nullptr;
  if (is_paged) LORANK_TRY(check_sized(given_pages, error));
  if (is_paged && given_pages->unfinished != 0) {
    LORANK_TRY(Pages::open(
        image, export_signature, sizeof(Export), [](Region) { return false; }, pages, error));
  } else {
    lorank_image_options options{};
    LORANK_TRY(check_any_model(given, error));
    if (given_options != nullptr) LORANK_TRY(read_sized(given_options, options, error));
    Export planned(*given, options);
    LORANK_TRY(planned.plan(is_paged, error));
    if (!is_paged) return planned.write_whole(image, image_size, error);
    LORANK_TRY(begin_pages(planned, image, pages, error));
    if (given_pages->budget != 0) return pages->come_again(planned.size());
  }
  auto& own = pages->state<Export>();
  return own.write_page(*pages, Slot<IndexEntry>{sizeof own}.in(&own), error);
}
