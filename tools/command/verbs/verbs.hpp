// The verbs. Each declares its options, has the session parse them, and fills its report.
#pragma once

#include "session.hpp"

namespace command {

void topics(Options& options, Session& session);
void information(Options& options, Session& session);
void infer(Options& options, Session& session);
void train(Options& options, Session& session);
void recommend(Options& options, Session& session);
void similar(Options& options, Session& session);
void evaluate(Options& options, Session& session);
void cocluster(Options& options, Session& session);
void info(Options& options, Session& session);
void export_model(Options& options, Session& session);

}  // namespace command
