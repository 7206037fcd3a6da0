// A recommender's saved bytes, which docs/format.md describes.
#include <cstring>

#include "core/arguments.hpp"
#include "model/checksum.hpp"
#include "model/image.hpp"
#include "recommender/recommender.hpp"

namespace lorank {
namespace {

// Followed by the saved log and the learnt image. It holds the checksum of each,
// so that pages of two saves never pass for one.
struct SavedRecommender {
  static constexpr uint64_t expected_magic = 0x43524B4E41524F4C;  // "LORANKRC"

  uint64_t magic;
  uint64_t checksum;  // Of the rest of this header.
  uint32_t version;
  uint32_t fresh_count;
  uint64_t log_size;
  uint64_t learnt_size;
  uint64_t log_checksum;
  uint64_t learnt_checksum;

  uint64_t learnt_offset() const { return sizeof(SavedRecommender) + log_size; }
  uint64_t size() const { return learnt_offset() + learnt_size; }
};
static_assert(sizeof(SavedRecommender) == 56);

// Each format has its checksum after its magic.
constexpr size_t checksum_offset = offsetof(SavedRecommender, checksum);

bool is_whole(const char* part, uint64_t size, uint64_t checksum) {
  return size >= checksum_offset + sizeof checksum && is_sealed(part, static_cast<size_t>(size)) &&
         load<uint64_t>(part + checksum_offset) == checksum;
}

Status damaged(lorank_error* error) {
  return fail(error, LORANK_CORRUPT, "the saved recommender is damaged or cut short");
}

Status read_header(const char* saved, uint64_t size, SavedRecommender& header,
                   lorank_error* error) {
  if (size < sizeof header || load<uint64_t>(saved) != SavedRecommender::expected_magic) {
    return fail(error, LORANK_CORRUPT, "this is not a saved recommender");
  }
  header = load<SavedRecommender>(saved);
  if (!is_sealed(saved, sizeof header)) return damaged(error);
  LORANK_TRY(check_version(header.version, error));
  const bool is_sound =
      std::max(header.log_size, header.learnt_size) <= size && header.size() <= size &&
      is_whole(saved + sizeof header, header.log_size, header.log_checksum) &&
      (header.learnt_size == 0 ||
       (is_whole(saved + header.learnt_offset(), header.learnt_size, header.learnt_checksum) &&
        load<uint64_t>(saved + header.learnt_offset()) == ImageHeader::expected_magic));
  return is_sound ? LORANK_OK : damaged(error);
}

// A log may hold what lorank_recommender_add would have refused.
Status check_log(Recommender& own) {
  const Log& log = own.log();
  if (log.notes.has_text != 0) return damaged(&own.error);
  for (uint32_t index = 0; index < log.count; ++index) {
    if (log.event(index).column == LORANK_NONE) return damaged(&own.error);
  }
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    for (uint32_t slot = 0; slot < log.ids.slot_count(side); ++slot) {
      if (log.ids.read(side, slot, own.id.in(&own), own.id_size) < own.id_size) continue;
      return fail(&own.error, LORANK_FULL, "a saved id has more than {} bytes", own.id_size - 1);
    }
  }
  return LORANK_OK;
}

// The part of a save that one call writes.
struct Page {
  uint64_t offset;
  char* bytes;
  uint64_t size;

  // Calls write(from, to, count) if the page has any of the part that lies at `start`.
  template <class Write>
  void fill(uint64_t start, uint64_t part_size, Write write) const {
    const uint64_t first = std::max(offset, start);
    const uint64_t end = std::min(offset + size, start + part_size);
    if (first >= end) return;
    write(static_cast<size_t>(first - start), bytes + (first - offset),
          static_cast<size_t>(end - first));
  }
};

}  // namespace

Status Recommender::restore(const char* saved, uint64_t size, const lorank_log_options& options,
                            uint64_t log_size) {
  SavedRecommender header;
  LORANK_TRY(read_header(saved, size, header, &error));
  LORANK_TRY(lorank_log_open(log_handle(), log_size, &options, saved + sizeof header,
                             header.log_size, &error));
  LORANK_TRY(check_log(*this));
  // A model of another rank, or too large for its room, can be learnt again.
  if (header.learnt_size <= learnt_room) {
    learnt_size = static_cast<size_t>(header.learnt_size);
    std::memcpy(learnt.in(this), saved + header.learnt_offset(), learnt_size);
    const Model opened = model(from_log);
    if (opened.rank != rank || opened.kind != LORANK_BPR) learnt_size = 0;
  }
  fresh_count = learnt_size == 0 ? log().count : std::min(header.fresh_count, log().count);
  return LORANK_OK;
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_recommender_save(lorank_recommender* handle, uint64_t offset, void* bytes,
                                uint64_t size, uint64_t* total) {
  OpenRecommender opened;
  LORANK_TRY(opened.open(handle));
  Recommender& own = *opened;
  if (size > 0) LORANK_TRY(require_all(&own.error, bytes));
  LORANK_TRY(require(offset == 0 || own.is_being_saved,
                     "a save starts at offset 0, and starts again after any change", &own.error));
  const Log& log = own.log();
  SavedRecommender header = {};
  header.log_size = saved_size(log);
  header.learnt_size = own.knows_forgotten ? 0 : own.learnt_size;
  const uint64_t first = std::min(offset, header.size());
  const Page page = {first, static_cast<char*>(bytes), std::min(size, header.size() - first)};
  LORANK_TRY(check_apart({bytes, static_cast<size_t>(page.size)}, Region{&own, own.extent.size},
                         &own.error));

  page.fill(0, sizeof header, [&](size_t from, char* to, size_t count) {
    header.magic = SavedRecommender::expected_magic;
    header.version = LORANK_FORMAT_VERSION;
    write_saved(log, checksum_offset, &header.log_checksum, sizeof header.log_checksum);
    if (header.learnt_size > 0) {
      header.fresh_count = own.fresh_count;
      header.learnt_checksum = load<uint64_t>(own.learnt.in(&own) + checksum_offset);
    }
    seal(&header, sizeof header);
    std::memcpy(to, reinterpret_cast<const char*>(&header) + from, count);
  });
  page.fill(sizeof header, header.log_size,
            [&](size_t from, char* to, size_t count) { write_saved(log, from, to, count); });
  page.fill(header.learnt_offset(), header.learnt_size, [&](size_t from, char* to, size_t count) {
    std::memcpy(to, own.learnt.in(&own) + from, count);
  });
  own.is_being_saved = true;
  if (total != nullptr) *total = header.size();
  return LORANK_OK;
}
