#include <rapidjson/document.h>
#include <stanforge/fused/plan.hpp>

namespace stanforge {
namespace {

using Json = rapidjson::Value;

template <typename Read>
auto list_of(const Json& array, Read read) {
  std::vector<decltype(read(array))> found;
  for (const Json& each : array.GetArray()) found.push_back(read(each));
  return found;
}

std::vector<int> whole_numbers(const Json& array) {
  return list_of(array, [](const Json& each) { return each.GetInt(); });
}

SweepPlan::Input input_of(const Json& it) {
  return {it["number"].GetInt(), it["rank"].GetInt(), it["is_fixed"].GetBool(),
          it["is_switch"].GetBool(), it["most_held"].GetInt()};
}

SweepPlan::Read read_of(const Json& it) {
  return {it["input"].GetInt(),          whole_numbers(it["loops"]), it["width"].GetInt(),
          it["has_columns"].GetBool(),   it["is_own"].GetBool(),     it["may_be_sliced"].GetBool(),
          it["may_be_skipped"].GetBool()};
}

Plan::Statement statement_of(const Json& it) {
  return {it["file"].GetString(),       it["line"].GetInt(),      it["column"].GetInt(),
          it["path"].GetInt(),          it["region"].GetInt(),    it["reason"].GetString(),
          it["cause_file"].GetString(), it["cause_line"].GetInt()};
}

Plan::Amount amount_of(const Json& it) {
  const std::vector<std::string> kinds = {"stan", "kept", "row", "sent", "width", "dense", "trips"};
  const auto kind = std::find(kinds.begin(), kinds.end(), it["kind"].GetString()) - kinds.begin();
  const auto term = [](const Json& numbers) {
    return list_of(numbers, [](const Json& each) { return each.GetDouble(); });
  };
  return {Plan::Amount::Kind(kind), it["owner"].GetInt(), it["on"].GetInt(), it["off"].GetInt(),
          list_of(it["terms"], term)};
}

}  // namespace

Plan::Plan(const char* json, const std::vector<const char*>& sources) {
  rapidjson::Document whole;
  whole.Parse(json);
  statements = list_of(whole["statements"], statement_of);
  amounts = list_of(whole["counts"], amount_of);
  needs = list_of(whole["needs"], whole_numbers);
  parameters = whole_numbers(whole["parameters"]);
  fixed_paths = list_of(whole["fixed_paths"], [](const Json& it) -> char { return it.GetBool(); });
  is_of_draws = whole["is_of_draws"].GetBool();
  integers = list_of(whole["integers"], [](const Json& it) { return std::string(it.GetString()); });
  reason = whole.HasMember("reason") ? whole["reason"].GetString() : "";
  for (const Json& it : whole["sweeps"].GetArray()) {
    const std::size_t first = 1 + 2 * sweeps.size();
    sweeps.push_back({it["statement"].GetInt(), it["region"].GetInt(), it["unless"].GetInt(),
                      it["only_checks"].GetBool(), it["is_regrouped"].GetBool(),
                      it["is_deferred"].GetBool(), it["array"].GetInt(), it["weights"].GetInt(),
                      it["has_data"].GetBool(), it["has_host_kernel"].GetBool(),
                      it["is_fetched"].GetBool(), list_of(it["inputs"], input_of),
                      it["counts"].GetInt(), list_of(it["reads"], read_of),
                      list_of(it["arrays"], whole_numbers), it["surveyed_arrays"].GetInt(),
                      sources[0], sources[first], sources[first + 1]});
  }
  for (const Statement& each : statements) regions = std::max(regions, each.region + 1);
  for (const std::vector<int>& each : needs) regions = std::max(regions, each[1] + 1);
}

}  // namespace stanforge
