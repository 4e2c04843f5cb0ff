/* Blocks that any thread may take and give back. Those that are left go with the pool that the shelf lies in. */
#ifndef CDAE_BASE_SHELF_H
#define CDAE_BASE_SHELF_H

#include "base/pool.h"

typedef struct shelf shelf;

shelf *shelf_new(pool *pool);
void *shelf_take(shelf *shelf, size_t size); /* zeroed; NULL where there is no memory */
void shelf_give_back(shelf *shelf, void *block);

#endif
