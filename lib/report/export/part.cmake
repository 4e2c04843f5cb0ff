cdae_embed(cdae_commands export_assets "${CMAKE_CURRENT_LIST_DIR}/assets/header.h.in" "${CMAKE_CURRENT_LIST_DIR}/assets/kernels.c.in"
           "${CMAKE_CURRENT_LIST_DIR}/assets/step.c.in" "${CMAKE_CURRENT_LIST_DIR}/assets/sim.c.in"
           "${CMAKE_CURRENT_LIST_DIR}/assets/robot.h.in" "${CMAKE_CURRENT_LIST_DIR}/assets/robot.c.in"
           "${CMAKE_CURRENT_LIST_DIR}/assets/forces.c.in" "${CMAKE_CURRENT_LIST_DIR}/assets/contacts.c.in"
           "${CMAKE_CURRENT_LIST_DIR}/assets/events.c.in"
           "${PROJECT_SOURCE_DIR}/lib/solve/integrate/rk4.h" "${PROJECT_SOURCE_DIR}/lib/solve/integrate/hermite.h"
           "${PROJECT_SOURCE_DIR}/lib/solve/integrate/sigma.h")
