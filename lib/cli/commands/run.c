#include "cli/derivatives.h"
#include "cli/running.h"
#include "cli/session.h"

static void run_model(request *request) { run_and_report(request, session_model(request)); }

const command run_command = {
    "run",
    "simulate a model, and write its motion",
    10,
    true,
    {time_flags, accuracy_flags, solver_flags, column_flags, sensitivity_flags, run_flags, model_flags, output_flags},
    run_model};
