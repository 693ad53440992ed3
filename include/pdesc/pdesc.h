#pragma once

// All of pdesc. For the descriptors alone, include pdesc/desc/program_desc.h.

#include "pdesc/analysis/check.h"
#include "pdesc/analysis/summary.h"
#include "pdesc/desc/program_desc.h"
#include "pdesc/desc/shape.h"
#include "pdesc/io/identify.h"
#include "pdesc/io/program_io.h"
#include "pdesc/io/safetensors.h"
#include "pdesc/model/model_io.h"
