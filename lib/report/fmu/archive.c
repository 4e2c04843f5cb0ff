/* The zip file, by minizip. */
#include "report/fmu/parts.h"

#ifdef CDAE_MINIZIP
#include <minizip/zip.h>

void fmu_need_archiver(pool *pool) { (void)pool; }

/* Every entry has the earliest date of the format, so that one model gives the same bytes. */
text fmu_archive(pool *pool, const char *folder, const fmu_file *files, int count) {
  const zip_fileinfo date = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  const char *path = fmu_path(pool, folder, "unit.zip");
  zipFile zip = zipOpen(path, APPEND_STATUS_CREATE);
  bool is_sound = zip != NULL;
  for (const fmu_file *each = files; each < files + count && is_sound; each++)
    is_sound = zipOpenNewFileInZip(zip, each->path, &date, NULL, 0, NULL, 0, NULL, Z_DEFLATED, Z_DEFAULT_COMPRESSION) ==
                   ZIP_OK &&
               zipWriteInFileInZip(zip, each->bytes, (unsigned)each->size) == ZIP_OK &&
               zipCloseFileInZip(zip) == ZIP_OK;
  if (zip) is_sound &= zipClose(zip, NULL) == ZIP_OK;
  text made = fmu_read(pool, path);
  if (!is_sound || !made.count) fail(pool_trap(pool), CDAE_ERROR_FILE, "cannot write %s", path);
  return made;
}
#else
void fmu_need_archiver(pool *pool) {
  fail(pool_trap(pool), CDAE_ERROR_USAGE,
       "cannot write an FMU: this cdae was built without minizip\ninstall it (on Debian: apt-get install "
       "libminizip-dev), and build again");
}

text fmu_archive(pool *pool, const char *folder, const fmu_file *files, int count) {
  (void)folder, (void)files, (void)count;
  return (text){.pool = pool};
}
#endif
