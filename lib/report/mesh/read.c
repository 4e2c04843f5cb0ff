/* Assimp reads the meshes. It takes longer to load than most runs do, so it is loaded only when a page needs it. A
 * damaged file can make it hang or crash, so it runs in a child process, with a limit on its time. */
#include "report/mesh/mesh.h"

#ifndef CDAE_ASSIMP

const char *mesh_read(pool *pool, const char *path, triangle_list *out) {
  (void)pool, (void)path, (void)out;
  return "cdae was built without Assimp: install libassimp-dev, and configure and build again";
}

#else

#include "base/limits.h"
#include "base/text.h"
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/material.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <strings.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child's CPU time. Sound files need a small share of this. */
enum { FIRST_SECONDS = 2, BYTES_A_SECOND = 1 << 20 };

/* The child sends triangles, and then one with this for its colour, which a text may follow. */
enum { LAST_COLOUR = -2, FAULT_BYTES = 200 };

#define FUNCTIONS(X)                                                                                                   \
  X(aiCreatePropertyStore)                                                                                             \
  X(aiSetImportPropertyInteger)                                                                                        \
  X(aiImportFileExWithProperties)                                                                                      \
  X(aiGetErrorString)                                                                                                  \
  X(aiGetMaterialString)                                                                                               \
  X(aiGetMaterialColor)                                                                                                \
  X(aiGetMaterialTextureCount)

typedef struct {
#define DECLARE(name) __typeof__ (&(name))(name);
  FUNCTIONS(DECLARE)
} assimp;

static bool find_function(void *library, const char *name, void *function) {
  void *address = dlsym(library, name);
  memcpy(function, &address, sizeof address);
  return address != NULL;
}

/* The library stays loaded, so only the first call takes time. */
static bool load(assimp *self) {
  void *library = dlopen(CDAE_ASSIMP, RTLD_LAZY);
#define FIND(name) &&find_function(library, #name, &self->name)
  return library FUNCTIONS(FIND);
}

/* -1 where the file gives none, or leaves it to a picture. */
static int colour_of(const assimp *self, const struct aiMaterial *material) {
  struct aiString name;
  struct aiColor4D colour;
  if ((self->aiGetMaterialString(material, AI_MATKEY_NAME, &name) == aiReturn_SUCCESS &&
       strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) == 0) ||
      self->aiGetMaterialTextureCount(material, aiTextureType_DIFFUSE) ||
      self->aiGetMaterialColor(material, AI_MATKEY_COLOR_DIFFUSE, &colour) != aiReturn_SUCCESS)
    return -1;
  const double parts[] = {colour.r, colour.g, colour.b};
  int made = 0;
  for (int i = 0; i < 3; i++) made = made << 8 | (int)lround(255 * fmin(fmax(parts[i], 0), 1));
  return made;
}

static void send_triangles(FILE *out, const struct aiMesh *part, int colour) {
  for (unsigned k = 0; k < part->mNumFaces; k++) {
    triangle made = {.colour = colour};
    bool is_sound = part->mFaces[k].mNumIndices == 3;
    for (int i = 0; i < 3 && is_sound; i++) is_sound = part->mFaces[k].mIndices[i] < part->mNumVertices;
    for (int i = 0; i < 3 && is_sound; i++) {
      struct aiVector3D at = part->mVertices[part->mFaces[k].mIndices[i]];
      COPY(made.corners[i], ((const float[]){at.x, at.y, at.z}), 3);
      is_sound = isfinite(at.x) && isfinite(at.y) && isfinite(at.z);
    }
    if (is_sound) fwrite(&made, sizeof made, 1, out);
  }
}

/* As in ROS, a COLLADA file's unit counts and its up axis does not. */
static _Noreturn void run_child(const assimp *self, const char *path, rlim_t seconds, FILE *out) {
  setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds});
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  struct aiPropertyStore *settings = self->aiCreatePropertyStore();
  self->aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
  const struct aiScene *scene =
      self->aiImportFileExWithProperties(path, aiProcess_Triangulate | aiProcess_PreTransformVertices, NULL, settings);
  for (unsigned i = 0; scene && i < scene->mNumMeshes; i++)
    send_triangles(out, scene->mMeshes[i], colour_of(self, scene->mMaterials[scene->mMeshes[i]->mMaterialIndex]));
  fwrite(&(triangle){.colour = LAST_COLOUR}, sizeof(triangle), 1, out);
  if (!scene) fputs(self->aiGetErrorString(), out);
  _exit(fflush(out) != 0);
}

typedef struct {
  pid_t id;
  FILE *ends[2]; /* of the pipe */
} child;

static void end_child(void *argument) {
  const child *self = argument;
  for (int i = 0; i < 2; i++)
    if (self->ends[i]) (void)fclose(self->ends[i]);
  while (self->id > 0 && waitpid(self->id, NULL, 0) < 0 && errno == EINTR) continue;
}

static const char *receive(pool *pool, FILE *from, triangle_list *out) {
  for (triangle each; fread(&each, sizeof each, 1, from) == 1;) {
    if (each.colour == LAST_COLOUR) {
      char *fault = NEW(pool, char, FAULT_BYTES + 1);
      return fread(fault, 1, FAULT_BYTES, from) ? fault : out->count ? NULL : "it holds no triangles";
    }
    PUSH(pool, *out, each);
  }
  return "Assimp could not finish reading it, so it may be damaged";
}

static bool has_known_ending(const char *path) {
  const char *dot = strrchr(path, '.');
  return dot && (strcasecmp(dot, ".stl") == 0 || strcasecmp(dot, ".obj") == 0 || strcasecmp(dot, ".dae") == 0);
}

const char *mesh_read(pool *pool, const char *path, triangle_list *out) {
  struct stat status;
  assimp library;
  if (!has_known_ending(path)) return "it is not STL, OBJ or DAE";
  if (stat(path, &status) != 0) return strerror(errno);
  if (status.st_size > LIMIT_TABLE_BYTES)
    return string_format(pool, "it is larger than the limit of %d MB", LIMIT_TABLE_BYTES >> 20);
  if (!load(&library)) return "cdae cannot load " CDAE_ASSIMP ": install Assimp";
  child *reader = NEW(pool, child, 1);
  pool_defer(pool, end_child, reader);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return strerror(errno);
  for (int i = 0; i < 2; i++)
    if (!(reader->ends[i] = fdopen(ends[i], i ? "w" : "r"))) close(ends[i]);
  if (!reader->ends[0] || !reader->ends[1] || (reader->id = fork()) < 0) return strerror(errno);
  if (reader->id == 0) {
    close(ends[0]);
    run_child(&library, path, FIRST_SECONDS + (rlim_t)status.st_size / BYTES_A_SECOND, reader->ends[1]);
  }
  (void)fclose(reader->ends[1]);
  reader->ends[1] = NULL;
  return receive(pool, reader->ends[0], out);
}

#endif
