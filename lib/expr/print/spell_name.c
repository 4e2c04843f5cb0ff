/* The model's names in LaTeX, and as identifiers of a program. */
#include "expr/print/spell.h"

/* From U+0391 and from U+03B1. LaTeX has no command for those that look like Latin letters. */
static const char *const greek[2][25] = {
    {"Alpha", "Beta",   "Gamma",   "Delta", "Epsilon", "Zeta",    "Eta",  "Theta", "Iota",
     "Kappa", "Lambda", "Mu",      "Nu",    "Xi",      "Omicron", "Pi",   "Rho",   "Sigma",
     "Sigma", "Tau",    "Upsilon", "Phi",   "Chi",     "Psi",     "Omega"},
    {"alpha", "beta",   "gamma",   "delta", "epsilon", "zeta",    "eta",  "theta", "iota",
     "kappa", "lambda", "mu",      "nu",    "xi",      "omicron", "pi",   "rho",   "varsigma",
     "sigma", "tau",    "upsilon", "phi",   "chi",     "psi",     "omega"}};

static const char latex_letters[] =
    " Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega alpha beta gamma delta epsilon zeta eta theta iota "
    "kappa "
    "lambda mu nu xi pi rho varsigma sigma tau upsilon phi chi psi omega vartheta varphi varepsilon ell ";

static const char *const reserved[DIALECTS] = {
    [DIALECT_MODEL] = "",
    [DIALECT_LATEX] = "\\pi",
    [DIALECT_PYTHON] =
        "False None True and as assert async await break class continue def del elif else except finally "
        "for from global if import in is lambda nonlocal not or pass raise return try while with yield np "
        "dict str Any KeyError __debug__ out coordinates rates multipliers inputs states accelerations parameters "
        "given column "
        "curves piecewise modulo equations",
    [DIALECT_MATLAB] =
        "break case catch classdef continue do else elseif end end_try_catch end_unwind_protect "
        "endarguments endclassdef "
        "endenumeration endevents endfor endfunction endif endmethods endparfor endproperties endspmd "
        "endswitch endwhile "
        "for function global if otherwise parfor persistent return spmd switch try until unwind_protect "
        "unwind_protect_cleanup while arguments sqrt sin cos tan asin acos atan atan2 sinh cosh tanh "
        "asinh acosh atanh nthroot exp log log2 log10 sign floor abs "
        "min max mod pi Inf NaN zeros isempty nargin struct fieldnames error pick out coordinates rates "
        "multipliers inputs "
        "states accelerations parameters given column given_names curves piecewise modulo equations ans"};

names spell_reserved(pool *pool, dialect dialect) {
  names made = {.pool = pool};
  for (const char *at = reserved[dialect]; *at; at += strspn(at, " ")) {
    names_add(&made, at, (int)strcspn(at, " "));
    at += strcspn(at, " ");
  }
  return made;
}

/* The name of a letter beyond ASCII, or NULL. */
static const char *letter_name(int code) {
  if (code >= 0x391 && code <= 0x3A9) return greek[0][code - 0x391];
  if (code >= 0x3B1 && code <= 0x3C9) return greek[1][code - 0x3B1];
  return code == 0xB5 ? "mu" : code == 0x3D1 ? "vartheta" : code == 0x3D5 ? "phi" : code == 0x2113 ? "ell" : NULL;
}

static bool is_digit(int code) { return code >= '0' && code <= '9'; }
static bool is_latin(int code) { return code < 0x80 && (code | 0x20) >= 'a' && (code | 0x20) <= 'z'; }

/* The next character, with a subscript digit as a plain one. */
static int take_character(const char **at) {
  int length = 0;
  int code = text_character(*at, &length);
  *at += length;
  return code >= 0x2080 && code <= 0x2089 ? '0' + code - 0x2080 : code;
}

static void add_identifier(text *out, const char *name) {
  enum { LONGEST = 48 }; /* MATLAB allows 63 */
  int primes = 0;
  for (const char *at = name; *at;) {
    int code = take_character(&at);
    primes += code == '\'';
    if (code == '\'' || code == ']' || out->count > LONGEST - 8) continue;
    if (out->count == 0 && code < 0x80 && !is_latin(code)) text_add(out, "x");
    if (code < 0x80)
      text_format(out, "%c", is_latin(code) || is_digit(code) ? code : '_');
    else if (letter_name(code))
      text_add(out, letter_name(code));
    else
      text_format(out, "u%04X", (unsigned)code);
  }
  if (primes) text_add(out, primes == 1 ? "_dot" : "_ddot");
}

static bool has_command(const char *word) {
  char spaced[24];
  return format_into(spaced, sizeof spaced, " %s ", word) < (int)sizeof spaced && strstr(latex_letters, spaced);
}

/* A run of Latin letters, a run of digits, or one other letter. Returns where it ends. */
static const char *add_latex_word(text *out, const char *at) {
  const char *start = at;
  int code = take_character(&at);
  if (is_digit(code)) {
    text_format(out, "%c", code);
    for (const char *next = at; *at && is_digit(code = take_character(&next)); at = next) text_format(out, "%c", code);
    return at;
  }
  while (is_latin(code) && is_latin((unsigned char)*at)) at++;
  const char *word = is_latin(code) ? string_copy(out->pool, start, at - start) : letter_name(code);
  if (!word)
    text_format(out, "\\mathrm{u%04X}", (unsigned)code);
  else if (has_command(word))
    text_format(out, "\\%s", code == 0x3C6 ? "varphi" : word);
  else
    text_format(out, word[1] ? "\\mathrm{%s}" : "%s", word);
  return at;
}

/* The first word is the symbol, with a dot for each prime, and all others are its subscripts: p1[3]' has 1,3. */
static void add_latex(text *out, const char *name) {
  static const char marks[] = "_.[]'";
  int primes = 0;
  for (const char *at = name; *at; at++) primes += *at == '\'';
  const char *at = name + strspn(name, marks);
  if (primes) text_add(out, primes == 1 ? "\\dot{" : "\\ddot{");
  if (*at)
    at = add_latex_word(out, at);
  else
    text_add(out, "\\_");
  if (primes) text_add(out, "}");
  int subscripts = 0;
  for (at += strspn(at, marks); *at; at += strspn(at, marks)) {
    text_add(out, subscripts++ ? "," : "_{");
    if (*at == '-') text_bytes(out, at++, 1);
    at = add_latex_word(out, at);
  }
  if (subscripts) text_add(out, "}");
}

const char *spell_name(names *taken, dialect dialect, const char *name) {
  text stem = {.pool = taken->pool};
  if (dialect == DIALECT_MODEL) return name;
  (dialect == DIALECT_LATEX ? add_latex : add_identifier)(&stem, name);
  const char *made = text_string(&stem);
  for (int tries = 1; names_find(taken, made, (int)strlen(made)) >= 0; tries++) {
    int number = tries < 8 ? tries + 1 : taken->list.count + tries; /* so that many namesakes take few tries */
    made = dialect == DIALECT_LATEX ? string_format(taken->pool, "{%s^{(%d)}}", stem.items, number)
           : tries == 1             ? string_format(taken->pool, "%s_", stem.items)
                                    : string_format(taken->pool, "%s_%d", stem.items, number);
  }
  names_add(taken, made, (int)strlen(made));
  return made;
}
