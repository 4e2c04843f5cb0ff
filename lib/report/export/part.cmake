# The templates, and the library's own formulas that go into them.
file(GLOB templates CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/assets/*.in")
set(formulas solve/integrate/rk4.h solve/integrate/hermite.h solve/integrate/sigma.h solve/integrate/bridge.h
             solve/integrate/dop853.h solve/integrate/dop853_steps.h solve/integrate/step_size.h solve/dynamics/tolerance.h
             solve/events/stretch.h model/feature_range.h)
list(TRANSFORM formulas PREPEND "${PROJECT_SOURCE_DIR}/lib/")
cdae_embed(cdae_commands export_assets ${templates} ${formulas})
