/* Catches a prime that is meant as MATLAB's transpose. Here it is the time derivative, so on a constant it gives 0. */
#include "base/text.h"
#include "lang/reader.h"

/* The rate of a constant vector is often meant, as in p' - anchor'. So a vector is suspect only as [a, b]' or v'*A. */
void note_prime(reader *reader, const instruction *prime, value operand) {
  bool is_suspect_vector = operand.rank == 1 && (prime[-1].action == DO_LIST || prime->count);
  if (operand.rank < 2 && !is_suspect_vector) return;
  const char *key =
      string_format(reader->scratch, "%p", (const void *)(prime->place.source->text + prime->place.offset));
  int index = names_add(&reader->prime_keys, key, (int)strlen(key));
  if (index == reader->still_primes.count) PUSH(reader->pool, reader->still_primes, prime->place);
  for (int i = 0; i < value_count(operand); i++)
    if (graph_depends(reader->graph, value_at(operand, i), ON_CHANGING))
      reader->still_primes.items[index].source = NULL;
}

/* A prime in a loop, a function or a part may well meet one constant among things that move, such as the fixed end of a
 * chain. So it is refused only at the end, if it has never met anything else. */
void refuse_still_primes(const reader *reader) {
  for (int i = 0; i < reader->still_primes.count; i++)
    if (reader->still_primes.items[i].source)
      reader_refuse(reader, reader->still_primes.items[i],
                    "`'` is the time derivative, and this array is constant, so the result would be 0\n"
                    "to transpose a matrix, write transpose(A); a vector needs no transposing");
}
