// The `config` object of a program. Two keys are ours, and pimsim-nn passes over them: `absent_cores`, because a folder
// needs a file for every id, and `array_group_parts`.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/target/json_program.h"
#include "compiler/target/text.h"

namespace pimcycle {
namespace {

std::string key_of(int32_t id) { return fmt::format("core{}", id); }

using Lists = std::map<std::string, const Value*>;

Lists by_core(const Value* map) {
  Lists lists;
  if (map) {
    for (const auto& [key, list] : map->map()) lists[key] = &list;
  }
  return lists;
}

int32_t small_integer(const Value& value) { return std::clamp<int64_t>(value.integer(), INT32_MIN, INT32_MAX); }

// PIMCOMP gives no groups: its mvmul names a number of crossbars. Each number becomes one group.
void number_groups(CoreProgram& core) {
  std::map<int32_t, int32_t> groups;
  for (Instruction& instruction : core.code.edit()) {
    if (instruction.op != Opcode::mvmul) continue;
    const auto [group, is_new] = groups.emplace(instruction.c, groups.size());
    if (is_new) core.groups.push_back({.crossbars = instruction.c});
    instruction.c = group->second;
  }
}

}  // namespace

Value config_of(const Program& program) {
  Value groups;
  Value parts;
  Value absent;
  int32_t id = 0;
  for (const CoreProgram& core : program.cores) {
    for (; id < core.id; ++id) {
      absent.append(id);
      groups.append(key_of(id), Value::List());
    }
    Value& sizes = groups.append(key_of(id++), Value::List());
    Value part_list;
    for (const ArrayGroup& group : core.groups) {
      sizes.append(group.crossbars);
      part_list.append(group.part);
    }
    if (std::ranges::any_of(core.groups, &ArrayGroup::part)) parts.append(key_of(core.id), std::move(part_list));
  }
  Value config;
  config["core_cnt"] = id;
  config["array_group_map"] = std::move(groups);
  if (!parts.is_null()) config["array_group_parts"] = std::move(parts);
  if (!absent.is_null()) config["absent_cores"] = std::move(absent);
  return config;
}

void apply_config(const Value& config, Program& program) {
  if (const Value* list = config.find("absent_cores")) {
    std::set<int64_t> absent;
    for (const Value& id : list->list()) absent.insert(id.integer());
    std::erase_if(program.cores,
                  [&](const CoreProgram& core) { return core.code.empty() && absent.contains(core.id); });
  }
  if (!config.find("array_group_map")) {
    for (CoreProgram& core : program.cores) number_groups(core);
    return;
  }
  const Lists groups = by_core(config.find("array_group_map"));
  const Lists parts = by_core(config.find("array_group_parts"));
  for (CoreProgram& core : program.cores) {
    const std::string key = key_of(core.id);
    if (!groups.contains(key)) throw InputError(fmt::format("array_group_map has no {}; give [] for no groups", key));
    located("the array groups of " + key, [&] {
      for (const Value& size : groups.at(key)->list()) core.groups.push_back({.crossbars = small_integer(size)});
      if (!parts.contains(key)) return;
      const Value::List& list = parts.at(key)->list();
      if (list.size() != core.groups.size()) throw InputError("array_group_parts needs one number for each");
      for (size_t index = 0; index < list.size(); ++index) core.groups[index].part = small_integer(list[index]);
    });
  }
}

}  // namespace pimcycle
