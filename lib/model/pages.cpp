#include "model/pages.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "core/arguments.hpp"
#include "model/checksum.hpp"

namespace lorank {

void Writer::open(void* window, size_t offset, size_t size) {
  window_ = static_cast<char*>(std::memset(window, 0, size));
  begin_ = offset;
  end_ = offset + size;
}

void Writer::put(const void* bytes, size_t size) {
  const size_t first = std::max(mark_.position, begin_);
  const size_t end = std::min(mark_.position + size, end_);
  if (first < end) {
    std::memcpy(window_ + (first - begin_),
                static_cast<const char*>(bytes) + (first - mark_.position), end - first);
  }
  skip(size);
}

void Writer::put_at(size_t offset, const void* bytes, size_t size) {
  const size_t position = std::exchange(mark_.position, offset);
  put(bytes, size);
  mark_.position = position;
}

void Writer::put_each(size_t offset, uint32_t count, uint32_t cost,
                      FunctionRef<void(uint32_t)> write) {
  steps.nest(offset == 0 ? 0 : count, [&](uint32_t unit) {
    if (unit == 0) mark_ = {offset, 0};
    const Mark before = mark_;
    write(unit);
    steps.spend(cost);
    if (mark_.position <= end_) return;
    mark_ = before;
    steps.pause();
  });
}

uint64_t Writer::sum() const { return share_of_seal(window_, begin_, end_ - begin_); }

Status Pages::open(const void* given, uint32_t signature, size_t state_size,
                   FunctionRef<bool(Region)> overlaps_input, Pages*& pages, lorank_error* error) {
  auto* const own = static_cast<lorank_pages*>(const_cast<void*>(given));
  LORANK_TRY(check_sized(own, error));
  const bool is_new = std::exchange(own->unfinished, 0) == 0;
  own->count = 0;
  const Region page = {own->page, own->page_size};
  const Region scratch = {own->scratch, sizeof(Pages) + state_size};
  LORANK_TRY(check_buffer(own->scratch, own->scratch_size, scratch.size, buffer_alignment, error));
  LORANK_TRY(require_all(error, own->page));
  LORANK_TRY(require(!overlaps(page, scratch) && !overlaps_input(page) && !overlaps_input(scratch),
                     "the page, the scratch and the input must lie apart", error));
  pages = is_new ? new (own->scratch) Pages() : static_cast<Pages*>(own->scratch);
  if (is_new) {
    pages->signature_ = signature;
    pages->place_ = pages;
    pages->page_size_ = own->page_size;
  }
  LORANK_TRY(require(pages->signature_ == signature && pages->place_ == pages,
                     "the scratch is not that of these unfinished pages", error));
  pages->given_ = own;
  pages->is_new_ = is_new;
  pages->steps().resume(own->budget, Steps::least_for_tiny_units);
  return LORANK_OK;
}

Status Pages::come_again(uint64_t total) {
  given_->total = total;
  given_->offset = has_whole_sum_ ? offset_ : 0;
  given_->unfinished = 1;
  return LORANK_OK;
}

Status Pages::write(size_t total, Description describe, lorank_error* error) {
  constexpr uint32_t cost_of_page = 64;
  LORANK_TRY(require(page_size_ == given_->page_size && page_size_ >= 128 && page_size_ % 8 == 0,
                     "the page size must be a multiple of 8 from 128 on, and stay the same",
                     error));
  LORANK_TRY(require(!has_window_ || writer_.window() == given_->page,
                     "a page that is half made has moved", error));
  for (;; steps().replay()) {
    const auto offset = static_cast<size_t>(offset_);
    const size_t size = std::min<size_t>(page_size_, total - offset);
    if (!std::exchange(has_window_, true)) writer_.open(given_->page, offset, size);
    describe(writer_);
    if (!steps().are_paused() && !steps().are_done()) return come_again(total);
    steps().spend(cost_of_page + size / 8);
    has_window_ = false;
    sum_ += writer_.sum();
    offset_ += size;
    if (has_whole_sum_) {
      if (offset_ == total && sum_ != whole_sum_) return refuse_change(error);
      writer_.put_at(seal_offset, &whole_sum_, sizeof whole_sum_);
      given_->total = total;
      given_->offset = offset;
      given_->count = static_cast<uint32_t>(size);
      given_->unfinished = offset_ < total ? 1 : 0;
      return LORANK_OK;
    }
    if (offset_ < total) continue;
    whole_sum_ = std::exchange(sum_, 0);
    has_whole_sum_ = true;
    offset_ = 0;
    steps().restart();
  }
}

Status Pages::verify(uint64_t total, uint64_t sum, lorank_error* error) {
  const auto size = static_cast<uint32_t>(std::min<uint64_t>(given_->page_size, total - offset_));
  if (offset_ + size < total && (size == 0 || size % 8 != 0)) {
    return fail(error, LORANK_CORRUPT, "the image is cut short: {} bytes of {}", offset_ + size,
                total);
  }
  sum_ += share_of_seal(given_->page, offset_, size);
  given_->total = total;
  given_->offset = std::exchange(offset_, offset_ + size);
  given_->count = size;
  given_->unfinished = offset_ < total ? 1 : 0;
  if (offset_ < total || sum_ == sum) return LORANK_OK;
  return fail(error, LORANK_CORRUPT, "the image is damaged");
}

}  // namespace lorank
