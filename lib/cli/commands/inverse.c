#include "cli/running.h"
#include "cli/session.h"
#include "cli/tracking.h"

static void run_inverse(request *request) {
  if (!flag_given(request, "--track"))
    fail(request->trap, CDAE_ERROR_USAGE, "inverse needs a motion to follow\ngive one, as in: --track 'x = sin(t)'");
  run_and_report(request, session_tracked(request, session_model(request)));
}

const command inverse_command = {
    "inverse",
    "find the inputs that make a model follow a motion",
    62,
    true,
    {track_flags, time_flags, accuracy_flags, solver_flags, column_flags, run_flags, model_flags, output_flags},
    run_inverse};
