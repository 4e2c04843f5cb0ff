#include "cli/host.h"

#include "cli/command_table.h"

typedef struct {
  const host *host;
  int count;
  char *const *words;
} order;

static void perform(pool *pool, void *argument) {
  static const flag silencing[] = {{.name = "--quiet"}, {.name = "--json"}};
  const order *order = argument;
  request request = request_parse(pool, command_named(pool, order->words[1]), order->count, order->words);
  request.host = order->host;
  for (int i = 0; i < COUNT_OF(silencing); i++) PUSH(pool, request.flags, (given_flag){&silencing[i], ""});
  request.command->run(&request);
}

cdae_status host_perform(const host *host, int count, char *const *words, cdae_error *error) {
  return pool_run(perform, &(order){host, count, words}, error);
}
