#pragma once

// Everything but the Eigen views, which are in ambit/eigen.hpp so that only their users need Eigen.

#include "ambit/alarm.hpp"
#include "ambit/assignment.hpp"
#include "ambit/backlog.hpp"
#include "ambit/baseline.hpp"
#include "ambit/codebook.hpp"
#include "ambit/codebook_copy.hpp"
#include "ambit/config.hpp"
#include "ambit/dwell.hpp"
#include "ambit/events.hpp"
#include "ambit/fit.hpp"
#include "ambit/fixed_classifiers.hpp"
#include "ambit/fusion.hpp"
#include "ambit/indices.hpp"
#include "ambit/methods.hpp"
#include "ambit/model.hpp"
#include "ambit/router.hpp"
#include "ambit/samples.hpp"
#include "ambit/snapshot.hpp"
#include "ambit/status.hpp"
#include "ambit/windows.hpp"
