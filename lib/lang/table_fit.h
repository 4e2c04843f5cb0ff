/* Polynomial pieces through measured points. */
#ifndef CDAE_LANG_TABLE_FIT_H
#define CDAE_LANG_TABLE_FIT_H

typedef enum { FIT_LINEAR, FIT_NATURAL, FIT_PERIODIC } fit_kind;

/* n points have a piece between each two, and one beyond each end unless they repeat. Two points with the same x are a
 * jump, and have no piece between them. */
int fit_pieces(fit_kind kind, const double *x, int n);
static inline int fit_terms(fit_kind kind) { return kind == FIT_LINEAR ? 2 : 4; }

/* Piece k is the sum over j of terms[j * pieces + k] (x - origin)^j. Its origin is its left point, or the first point
 * for the piece before that. `terms` comes zeroed, and `work` has room for 3n numbers. */
void fit_curve(fit_kind kind, const double *x, const double *y, int n, double *terms, double *work);

#endif
