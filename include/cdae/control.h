/* From a model to a controller. docs/control.md is the manual. */
#ifndef CDAE_CONTROL_H
#define CDAE_CONTROL_H

#include <cdae/cdae.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Operating points, linear models and inverse dynamics ----
 * `tracks` holds equations "A = B", one a line. A list of names has commas between them. */

typedef struct cdae_point cdae_point;
typedef struct cdae_linear cdae_linear;
typedef struct cdae_actuator cdae_actuator;

/* The rest point nearest the sim's state, at its time and parameters. It meets `tracks` by the inputs or parameters
 * in `free_names` (NULL: all inputs, if there are tracks). The sim does not move. The model must outlive a point. */
CDAE_API cdae_point *cdae_point_equilibrium(cdae_sim *sim, const char *tracks, const char *free_names,
                                            cdae_error *error);
CDAE_API cdae_point *cdae_point_present(cdae_sim *sim, cdae_error *error);
CDAE_API const double *cdae_point_slots(const cdae_point *point);
CDAE_API const char *cdae_point_warning(const cdae_point *point, int index); /* NULL after the last */
CDAE_API void cdae_point_free(cdae_point *point);

/* `coordinates` lists the independent ones, as expressions; NULL lets the library choose. The inputs' laws are cut,
 * unless `closed_loop`. The model must outlive the result; the point need not. */
CDAE_API cdae_linear *cdae_linearize(const cdae_point *point, const char *coordinates, int closed_loop,
                                     cdae_error *error);

/* "A", "B", "C", "D", "mass", "damping", "stiffness", "forcing", "eigenvalues" or "eigenvectors"; NULL if there is
 * none of that name. `rows` and `columns` may be NULL. */
CDAE_API const double *cdae_linear_matrix(const cdae_linear *linear, const char *name, int *rows, int *columns);

/* An entry of the list "coordinates", "states", "inputs", "outputs" or "warnings"; NULL after the last. */
CDAE_API const char *cdae_linear_text(const cdae_linear *linear, const char *list, int index);
CDAE_API void cdae_linear_free(cdae_linear *linear);

/* A model with the same slots, whose motion follows `tracks`, and whose inputs in `free_names` (NULL: all) are
 * whatever that takes. It does not depend on `model`. */
CDAE_API cdae_model *cdae_model_inverse(const cdae_model *model, const char *tracks, const char *free_names,
                                        cdae_error *error);

/* Finds the `inputs` (NULL: all) that give `targets`, such as "p''", chosen values at the sim's present state.
 * An actuator belongs to its sim, which frees it and holds its errors. Solving sets nothing. */
CDAE_API cdae_actuator *cdae_sim_actuator(cdae_sim *sim, const char *targets, const char *inputs);
CDAE_API cdae_status cdae_actuator_solve(cdae_actuator *actuator, const double *wanted, size_t wanted_count,
                                         double *inputs, size_t input_count);

/* ---- Saved states ---- */

/* Writes the time, the state, the parameters and the held inputs, as a text that later releases read too. `size`,
 * unless NULL, gets the bytes that this takes, with the final 0; a NULL buffer asks for that alone. */
CDAE_API cdae_status cdae_sim_save(cdae_sim *sim, char *buffer, size_t capacity, size_t *size);

/* Goes on from a saved state, earlier or later. Options and callbacks stay. A failure changes nothing. */
CDAE_API cdae_status cdae_sim_restore(cdae_sim *sim, const char *saved);

#ifdef __cplusplus
}
#endif

#endif
