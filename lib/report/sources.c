#include "report/sources.h"

#include "model/model.h"

const char *model_data_file(const cdae_model *model, int index) {
  return index < model->mechanism->data_files.count ? model->mechanism->data_files.items[index] : NULL;
}
