// Fits a TraceConfig to what one phone understands.
#pragma once

#include "record/recorder.h"
#include "wire/proto_writer.h"

// Appends the recorder's config to `fitted`. `categories` is what the phone's
// `atrace --list_categories` printed; if that lists none, all are taken to be there.
void vv_fit_config_to_phone(vv_recorder *recorder, vv_text categories, vv_proto_writer *fitted);
