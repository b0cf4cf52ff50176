#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#include <stanforge/device/run.hpp>
#include <stanforge/fused/report.hpp>

namespace stanforge {
namespace {

// A statement with less of the work than this, and no kernel, is left out of the JSON.
constexpr double LEAST_SHARE = 0.001;

std::string place(const std::string& file, int line) {
  return "line " + std::to_string(line) + " of " + file.substr(file.rfind('/') + 1);
}

}  // namespace

Report::Report(const Plan& plan, const Placement& placement, const std::string& refusal)
    : plan_(plan), placement_(placement), refusal_(refusal), work_(placement.by_statement()) {
  for (const Placement::Work& each : work_) {
    total_.whole += each.whole;
    total_.on_device += each.on_device;
    total_.compiled_for_host += each.compiled_for_host;
  }
  total_.whole = std::max(total_.whole, 1.0);
}

bool Report::is_fused(std::size_t statement) const { return placement_.is_on_device(statement); }

const std::string& Report::reason(std::size_t statement) const {
  const Plan::Statement& own = plan_.statements[statement];
  if (own.region < 0 || is_fused(statement)) return own.reason;
  static const std::string compiled =
      "it has too few rows for the device, and is compiled for the CPU";
  if (placement_.is_on(own.region)) return compiled;
  return refusal_.empty() ? placement_.reason(own.region) : refusal_;
}

std::string Report::notice() const {
  if (placement_.lacks_sizes() || 2 * total_.on_device >= total_.whole) return "";
  const std::string start = "most of this model's work stays on the CPU";
  if (!refusal_.empty()) return start + ", because " + refusal_ + ".";
  if (2 * total_.compiled_for_host >= total_.whole) {
    return start +
           ", as code that stanforge has compiled, because its rows are too few for the device, or "
           "must run in turn.";
  }
  if (total_.whole < Placement::TRIP) {
    return start + ", because a whole gradient is less work than a trip to the device and back.";
  }
  const auto is_less = [](const Placement::Work& a, const Placement::Work& b) {
    return a.whole - a.on_device < b.whole - b.on_device;
  };
  const std::size_t most = std::max_element(work_.begin(), work_.end(), is_less) - work_.begin();
  const Plan::Statement& own = plan_.statements[most];
  const bool has_cause = own.cause_line && &reason(most) == &own.reason;
  const long percent = std::lround(100 - 100 * total_.on_device / total_.whole);
  return start + " (" + std::to_string(percent) +
         "%), so OpenCL gains little. The largest part is " + place(own.file, own.line) +
         ", where " +
         (reason(most).empty() ? "the CPU computes what the kernel reads" : reason(most)) +
         (has_cause ? " (" + place(own.cause_file, own.cause_line) + ")" : "") +
         ". `stanforge explain MODEL --data FILE` lists the rest.";
}

std::string Report::json(long evaluations) const {
  rapidjson::StringBuffer text;
  rapidjson::Writer<rapidjson::StringBuffer> out(text);
  out.SetMaxDecimalPlaces(6);
  const auto words = [&](const char* key, const std::string& value) {
    out.Key(key);
    out.String(value.c_str());
  };
  const auto count = [&](const char* key, long value) {
    out.Key(key);
    out.Int64(value);
  };
  const auto share = [&](const char* key, double work) {
    out.Key(key);
    out.Double(work / total_.whole);
  };
  out.StartObject();
  share("device_share", total_.on_device);
  share("host_share", total_.compiled_for_host);
  count("evaluations", evaluations);
  count("draws", run::draws_on_device);
  words("notice", notice());
  out.Key("statements");
  out.StartArray();
  for (std::size_t at = 0; at < work_.size(); at++) {
    std::vector<long> rows;
    for (std::size_t sweep = 0; is_fused(at) && sweep < plan_.sweeps.size(); sweep++) {
      const SweepPlan& plan = plan_.sweeps[sweep];
      if (plan.statement != int(at) || plan.only_checks || !placement_.runs(sweep) ||
          plan.is_stage())
        continue;
      rows.push_back(placement_.rows(sweep));
    }
    if (rows.empty() && work_[at].whole < LEAST_SHARE * total_.whole) continue;
    const Plan::Statement& own = plan_.statements[at];
    const bool has_cause = &reason(at) == &own.reason;
    out.StartObject();
    words("file", own.file);
    count("line", own.line);
    count("column", own.column);
    share("share", work_[at].whole);
    share("device", work_[at].on_device);
    out.Key("rows");
    out.StartArray();
    for (long each : rows) out.Int64(each);
    out.EndArray();
    words("reason", reason(at));
    words("cause_file", has_cause ? own.cause_file : "");
    count("cause_line", has_cause ? own.cause_line : 0);
    out.EndObject();
  }
  out.EndArray();
  out.EndObject();
  return text.GetString();
}

}  // namespace stanforge
