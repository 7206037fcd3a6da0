// The verbs. Each declares its options, which are set before it runs.
#pragma once

#include <memory>

#include "options.hpp"
#include "report.hpp"
#include "session.hpp"

namespace command {

class Verb {
 public:
  Verb() = default;
  Verb(const Verb&) = delete;  // The options point into it.
  Verb& operator=(const Verb&) = delete;
  virtual ~Verb() = default;

  virtual Usage usage() = 0;
  virtual Report run(Session& session) = 0;
};

std::unique_ptr<Verb> topics_verb();
std::unique_ptr<Verb> information_verb();
std::unique_ptr<Verb> infer_verb();
std::unique_ptr<Verb> train_verb();
std::unique_ptr<Verb> recommend_verb();
std::unique_ptr<Verb> similar_verb();
std::unique_ptr<Verb> evaluate_verb();
std::unique_ptr<Verb> cocluster_verb();
std::unique_ptr<Verb> info_verb();
std::unique_ptr<Verb> export_verb();

}  // namespace command
