/* The frame of a command's page. Pages are shared, and an absolute path would give away the user's name and folders. */
#ifndef CDAE_CLI_PAGES_H
#define CDAE_CLI_PAGES_H

#include "cli/request.h"
#include "report/page.h"

/* The page hides the folders of all files that the request names. The subtitle may be NULL. */
page pages_open(const request *request, FILE *out, const char *title, const char *subtitle);

void pages_close(const request *request, page *page); /* warns of what the page lacks */

#endif
