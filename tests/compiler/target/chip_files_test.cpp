#include <fmt/core.h>

#include <set>

#include "compiler/target/arch_file.h"
#include "compiler/target/figures.h"
#include "compiler/target/parameters.h"
#include "compiler/target/text.h"
#include "tests/compiler/target/scratch.h"

namespace pimcycle {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using ChipFiles = ScratchTest;

std::string why_not(const std::string& text) {
  return refusal([&] { parse_arch(text, "chip.yaml"); });
}

std::string pimsim_chip_with(const std::string& core_config) {
  return R"({"chip_config": {"core_cnt": 2, "network_config": {"net_config_file_path": "links.json"},
             "core_config": {)" +
         core_config + "}}}";
}

TEST(ChipFile, OtherWaysToSaveAndTypeItGiveTheSameChip) {
  const std::string clean =
      to_yaml(parse_arch("cores: 1000\ncore:\n  local_memory:\n    size: 65536\n  period_ns: 0.5\n"));
  for (const char* text : {
           "cores: 1000\r\ncore:\r\n  local_memory:\r\n    size: 65536\r\n  period_ns: 0.5\r\n",
           "\xEF\xBB\xBF"
           "cores: 1e3\ncore: {local_memory: {size: 64 KiB}, period_ns: 500 ps}",
           "---\ncores: 1_000 # many\ncore.local_memory.size: 64KB\ncore.period_ns: .5ns\n...\n",
           R"({"format": 1, "cores": "1000.0", "core": {"local_memory.size": "0x10000", "period_ns": 5e-1}})",
       }) {
    EXPECT_EQ(to_yaml(parse_arch(text)), clean) << text;
  }
}

TEST(ChipFile, AMistakeIsRefusedWithItsLineAndTheRemedy) {
  const std::pair<const char*, const char*> cases[] = {
      {"cores: 4\ncore:\n  rob_sise: 2",
       "chip.yaml:3: a chip has no key 'core.rob_sise'; did you mean 'core.rob_size'?"},
      {"rob_size: 2", "did you mean 'core.rob_size'?"},
      {"\ncores: 0", "chip.yaml:2: cores: '0' is out of range; give a value from 1 to 16384"},
      {"core:\n  local_memory: {size: -64 KiB}", "chip.yaml:2: core.local_memory.size: '-64 KiB' is out of range"},
      {"cores: 2.5", "not a whole number"},
      {"cores: 1,024", "has a comma"},
      {"cores:", "chip.yaml:1: cores: expected one value, but found nothing"},
      {"core.period_ns: .nan", "not a number"},
      {"global_memory.size: 64 Kb", "KiB"},
      {"core: 4", "core is a group of keys"},
      {"cores: 1\ncores: 2", "chip.yaml:2: 'cores' was given on line 1 already"},
      {"core: {rob_size: 1}\ncore.rob_size: 2", "chip.yaml:2: 'core.rob_size' was given on line 1 already"},
      {"interconnect.topology: mash", "did you mean 'mesh'?"},
      {"cores: 6\ninterconnect.chips: 4", "do not divide"},
      {"core:\n\trob_size: 2", "not tabs"},
      {"cores: 1\rcore.rob_size: 2\r", "CR alone"},
      {"cores:\u00A01\ncore.rob_size: 2", "no-break space"},
      {"cores: 1\n---\ncores: 2", "second document"},
      {"format: 2", "reads format 1"},
      {"extends: issac", "did you mean 'isaac'?"},
      {"", "is not a chip file"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(why_not(text), HasSubstr(message));
}

TEST(ChipFile, NestingAndAliasesAreLimited) {
  EXPECT_THAT(why_not(std::string(100, '[') + std::string(100, ']')), HasSubstr("nested over 32"));
  std::string laughs = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 30; ++level)
    laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", level, level - 1);
  EXPECT_THAT(why_not(laughs), HasSubstr("with aliases expanded"));
  EXPECT_THAT(why_not("a: &a [*a]"), HasSubstr("alias"));
}

TEST(ChipFile, MergedKeysYieldToTheirNeighbours) {
  const Arch arch =
      parse_arch("global_memory: &m {size: 1 KiB, word_bytes: 4}\ncore.local_memory: {size: 2 KiB, <<: *m}");
  EXPECT_EQ(arch.core.local_memory.size, 2048);
  EXPECT_EQ(arch.core.local_memory.word_bytes, 4);
}

TEST(ChipFile, EveryKeyHasItsOwnMemberAndADefaultInRange) {
  Arch arch;
  std::set<decltype(Parameter::member)> members;
  for (const Parameter& parameter : parameters_of(arch)) {
    EXPECT_TRUE(members.insert(parameter.member).second) << parameter.key;
    EXPECT_NO_THROW(parameter.set(parameter.get().text())) << parameter.key;
  }
}

TEST(ChipFile, TheManualListsEveryKey) {
  Arch arch;
  std::string table = "|---|---|---|\n";
  for (const Parameter& parameter : parameters_of(arch)) {
    table += fmt::format("| `{}` | {} | {} |\n", parameter.key, parameter.get().text(), parameter.meaning);
  }
  expect_in_manual("chips.md", table);
}

TEST(ChipFile, EveryPresetSurvivesBeingWrittenAndRead) {
  for (const Preset& preset : presets()) {
    const Arch arch = load_arch(std::string(preset.name));
    EXPECT_EQ(arch.name, preset.name);
    EXPECT_EQ(to_json(to_value(parse_arch(to_yaml(arch)))), to_json(to_value(arch)));
  }
}

TEST_F(ChipFiles, AFileExtendsAnotherBesideIt) {
  write("family/base.yaml", "extends: tiny\ncores: 9\ncore.rob_size: 2");
  const Arch arch = load_arch(write("family/big.yaml", "core.rob_size: 4\nextends: base.yaml"));
  EXPECT_EQ(std::tuple(arch.name, arch.cores, arch.core.rob_size, arch.core.matrix.crossbars),
            std::tuple("big", 9, 4, 32));
  const std::string loop = write("loop.yaml", "extends: loop.yaml");
  EXPECT_THAT(refusal([&] { load_arch(loop); }), HasSubstr("extend itself"));
}

TEST(ChipSettings, AdcPowerAndAreaDoubleWithEachBitUnlessGiven) {
  const Arch isaac = load_arch("isaac");
  const Converter six = with_settings(isaac, {{"core.matrix.adc.bits", "6"}}).core.matrix.adc;
  EXPECT_EQ(six.dynamic_power_mw, 0.5);
  EXPECT_EQ(six.area_mm2, 0.0003);
  const Converter given = parse_arch("extends: isaac\ncore.matrix.adc: {dynamic_power_mw: 3, bits: 9}").core.matrix.adc;
  EXPECT_EQ(given.dynamic_power_mw, 3);
  EXPECT_EQ(given.area_mm2, 0.0024);
}

TEST(ChipSettings, AMemorysAreaFollowsItsSize) {
  EXPECT_EQ(
      with_settings(load_arch("tiny"), {parse_setting("core.local_memory.size = 1 MiB")}).core.local_memory.area_mm2,
      1);
}

TEST_F(ChipFiles, APimsimChipHasPimsimsDefaultsAndRules) {
  write("links.json", R"({"latency": {"0": {"1": 4, "-10": 9.5}}, "energy": {"1": {"0": 3}}})");
  const Arch arch =
      load_arch(write("chip.json", pimsim_chip_with(R"("scalar_static_power": 1, "reg_file_static_power": 2,
      "matrix_config": {"xbar_size": [64, 256]})")));
  const MatrixUnit& matrix = arch.core.matrix;
  EXPECT_EQ(std::tuple(matrix.crossbar.rows, matrix.crossbar.columns), std::tuple(64, 256));
  EXPECT_EQ(std::tuple(matrix.crossbars, matrix.adc.count, matrix.period_ns), std::tuple(1, 1, 1 / 1.28));
  EXPECT_EQ(std::tuple(matrix.input_reads, arch.interconnect.charge_load_reply), std::tuple(8, false));
  EXPECT_EQ(arch.core.control.static_power_mw, 3);
  EXPECT_EQ(arch.global_memory.static_power_mw, 1);
  const LinkTable& table = *arch.interconnect.table;
  EXPECT_EQ(table.latency_ns[table.index(0, kGlobalMemory)], 9.5);
  EXPECT_EQ(table.latency_ns[table.index(1, 0)], 0);
  EXPECT_EQ(table.energy_pj[table.index(1, 0)], 3);

  const Arch copy = load_arch(write("elsewhere/chip.yaml", to_yaml(arch, folder / "elsewhere")));
  EXPECT_EQ(to_yaml(copy), to_yaml(arch));
  EXPECT_EQ(copy.interconnect.table->latency_ns, table.latency_ns);
}

TEST_F(ChipFiles, AnOverrideCannotOutgrowOrBypassTheLatencyTable) {
  write("links.json", R"({"latency": {"0": {"3": 4}}})");
  const Arch arch = load_arch(write("chip.json", pimsim_chip_with("")));
  EXPECT_EQ(with_settings(arch, {{"cores", "4"}}).cores, 4);
  EXPECT_THAT(refusal([&] { with_settings(arch, {{"cores", "5"}}); }), HasSubstr("covers 4"));
  EXPECT_THAT(refusal([&] { with_settings(arch, {{"interconnect.hop_latency_ns", "1"}}); }), HasSubstr("does nothing"));
  EXPECT_THAT(refusal([&] { with_settings(arch, {{"interconnect.topology", "mesh"}}); }), HasSubstr("table_file"));
  EXPECT_FALSE(with_settings(arch, {{"cores", "5"}, {"interconnect.table_file", ""}}).interconnect.table);
}

TEST_F(ChipFiles, AMistakeInAPimsimChipOrItsNetworkNamesTheLine) {
  const std::string misspelt = write("misspelt.json", pimsim_chip_with(R"("rob_sise": 2)"));
  EXPECT_THAT(refusal([&] { load_arch(misspelt); }),
              AllOf(HasSubstr("misspelt.json:2"), HasSubstr("core_config.rob_size")));
  const std::string chip = write("chip.json", pimsim_chip_with(""));
  EXPECT_THAT(refusal([&] { load_arch(chip); }), HasSubstr("links.json: cannot open it"));
  write("links.json", "{\"latency\":\n{\"0\": {\"1\": -4}}}");
  EXPECT_THAT(refusal([&] { load_arch(chip); }), HasSubstr("links.json:2"));
  write("links.json", R"({"latency": {"0": {"2000000000": 4}}})");
  EXPECT_THAT(refusal([&] { load_arch(chip); }), HasSubstr("at most 4096 cores"));
}

TEST(PublishedChips, IsaacsPartsAddUpToItsPowerAndArea) {
  const Arch isaac = load_arch("isaac");
  EXPECT_NEAR(peak_power_mw(isaac).total() / 65'800, 1, 0.02);
  EXPECT_NEAR(area_mm2(isaac).total() / 85.4, 1, 0.02);
}

TEST(PublishedChips, PumasPartsComeNearItsTotals) {
  const Arch puma = load_arch("puma");
  EXPECT_NEAR(peak_power_mw(puma).total() / 62'500, 1, 0.05);
  EXPECT_NEAR(area_mm2(puma).total() / 90.6, 1, 0.05);
  EXPECT_NEAR(8 * multiply_on_one_crossbar(puma).energy_pj / 43'970, 1, 0.05);
}

void expect_rates(const Arch& arch, double tops, double tops_per_w, double tolerance) {
  const Multiply multiply = multiply_on_one_crossbar(arch);
  EXPECT_NEAR(arch.cores * multiply.operations / multiply.time_ns / 1e3 / tops, 1, tolerance) << tops;
  EXPECT_NEAR(multiply.operations / multiply.energy_pj / tops_per_w, 1, tolerance) << tops;
}

TEST(PublishedChips, HermesHasTheRatesThatItWasFittedTo) {
  const Arch hermes = load_arch("hermes");
  expect_rates(hermes, 63.1, 9.76, 0.005);
  expect_rates(with_settings(hermes, {{"core.matrix.crossbar.read_latency_ns", "516"},
                                      {"core.matrix.crossbar.read_power_mw", "102.4"}}),
               16.1, 2.48, 0.005);
}

TEST(PublishedChips, NeurramFittedOnThreePointsMeetsTheOtherFive) {
  const double tops[] = {2.122, 1.793, 1.165, 0.744, 0.525, 0.418, 0.344, 0.264};
  const double tops_per_w[] = {43.08, 40.33, 23.09, 15.95, 11.03, 8.26, 7.75, 6.44};
  for (int bits = 1; bits <= 8; ++bits) {
    const Arch arch = with_settings(load_arch("neurram"), {{"precision.activation_bits", std::to_string(bits)},
                                                           {"core.matrix.adc.bits", std::to_string(bits + 2)}});
    const bool fitted = bits == 1 || bits == 4 || bits == 8;
    expect_rates(arch, tops[bits - 1], tops_per_w[bits - 1], fitted ? 0.02 : 0.1);
  }
}

TEST(Text, AnyBytesBecomeValidJsonAndOnePrintableLine) {
  EXPECT_EQ(to_json(Value::List{"a\xFF\"\n", 1.0 / 0.0}), "[\"a\uFFFD\\\"\\n\",null]");
  EXPECT_EQ(printable("层\x1b[2J\n"), "层\uFFFD[2J\uFFFD");
}

}  // namespace
}  // namespace pimcycle
