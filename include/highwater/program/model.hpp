// The model of one program: its data flow, and the axes, lineage and regions that follow from that. Each part is built
// when it is first asked for, so an answer pays only for what it uses. It is the program as written, without what XLA
// added to recompute values.
#pragma once

#include "../support/made_once.hpp"
#include "axes/axis_rules.hpp"
#include "axes/batch.hpp"
#include "calls/regions.hpp"
#include "flow/flow_reader.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class program_model {
 public:
  // The module must outlive it. Where `flow.is_known` is false, the other parts are empty too.
  program_model(const hlo_module& hlo, const clone_origins& originals) : flow(read_data_flow(hlo, originals)) {}
  program_model(const program_model&) = delete;
  program_model& operator=(const program_model&) = delete;

  const data_flow flow;

  HIGHWATER_DETAIL_SHARED const program_axes& axes() {
    return axes_.get([this] { return find_axes(flow); });
  }
  HIGHWATER_DETAIL_SHARED const program_lineage& lineage() {
    return lineage_.get([this] { return trace_lineage(flow); });
  }
  HIGHWATER_DETAIL_SHARED const batch_finder& data_axes() {
    return data_axes_.get([this] { return batch_finder(flow, axes(), lineage()); });
  }
  HIGHWATER_DETAIL_SHARED const program_regions& regions() {
    return regions_.get([this] { return find_regions(flow); });
  }

 private:
  made_once<program_axes> axes_;
  made_once<program_lineage> lineage_;
  made_once<batch_finder> data_axes_;
  made_once<program_regions> regions_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
