/* Puts the meshes of some shapes into a page, each once. */
#ifndef CDAE_REPORT_PAGE_MESHES_H
#define CDAE_REPORT_PAGE_MESHES_H

#include "mech/drawing.h"
#include "report/page.h"

enum { MESH_NONE = -1, MESH_HIDDEN = -2 };

/* Returns, for each shape, the number by which the page's script finds its mesh. A mesh that cannot be read is hidden,
 * with a warning, and so is what stands in for those that can. */
const int *page_meshes(page *page, const drawing_list *shapes);

#endif
