/* How the warning begins that leaves a linear model without a verdict. */
#ifndef CDAE_STUDY_LINEAR_DOUBT_H
#define CDAE_STUDY_LINEAR_DOUBT_H

#define LINEAR_UNDECIDED "stability is undecided"

#endif
