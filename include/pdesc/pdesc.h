#pragma once

// All of pdesc. For the descriptors alone, include pdesc/desc/program_desc.h.

#include "pdesc/analysis/check.h"
#include "pdesc/analysis/checkpoints.h"
#include "pdesc/analysis/cost.h"
#include "pdesc/analysis/diff.h"
#include "pdesc/analysis/draw.h"
#include "pdesc/analysis/finding_hint.h"
#include "pdesc/analysis/summary.h"
#include "pdesc/analysis/uses.h"
#include "pdesc/builder/builder.h"
#include "pdesc/desc/program_desc.h"
#include "pdesc/desc/shape.h"
#include "pdesc/desc/version.h"
#include "pdesc/export/onnx.h"
#include "pdesc/io/identify.h"
#include "pdesc/io/program_io.h"
#include "pdesc/io/safetensors.h"
#include "pdesc/model/model_io.h"
#include "pdesc/passes/convert.h"
#include "pdesc/passes/edit.h"
#include "pdesc/support/hint.h"
