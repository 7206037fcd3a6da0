// What text from the web has beside its words: HTML's entities and tags, and links.
#pragma once

namespace lorank {

// As read_character, but an entity is read as its character. One that is no part of a word, such
// as "&nbsp;" or "&mdash;", may be read as a space.
char32_t read_unescaped(const char*& next, const char* end);

// Just after a "<": moves past the tag, if it begins one.
void skip_tag(const char*& next, const char* end);

// Within a link: moves to its end.
void skip_link(const char*& next, const char* end);

}  // namespace lorank
