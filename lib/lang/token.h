/* Text to tokens. */
#ifndef CDAE_LANG_TOKEN_H
#define CDAE_LANG_TOKEN_H

#include "base/names.h"
#include "base/place.h"

/* Any other token's kind is its own ASCII character. */
enum { TOKEN_END = 0, TOKEN_LINE = '\n', TOKEN_NUMBER = 256, TOKEN_NAME, TOKEN_STRING, TOKEN_AT_MOST, TOKEN_AT_LEAST };

typedef struct {
  int kind, offset, length;
  int name; /* of a name or a string, in `names` */
  double number;
} token;

/* The tokens of a source, ending in TOKEN_LINE and TOKEN_END. There is no TOKEN_LINE inside brackets. */
const token *tokenize(pool *pool, names *names, const source *source);

#endif
