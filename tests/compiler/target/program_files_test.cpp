#include <fmt/core.h>

#include <cmath>
#include <random>

#include "compiler/target/arch_file.h"
#include "compiler/target/assembly.h"
#include "compiler/target/check.h"
#include "compiler/target/fields.h"
#include "compiler/target/files.h"
#include "compiler/target/npy.h"
#include "compiler/target/program_file.h"
#include "tests/compiler/target/scratch.h"

namespace pimcycle {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using ProgramFiles = ScratchTest;
using OutputFolders = ScratchTest;

std::string contents(const fs::path& path) { return read_file(path, 1 << 20); }

std::string why_not(const fs::path& path) {
  return refusal([&] { read_program(path); });
}

// Every instruction with random fields, on cores 1 and 3; core 2 is present but empty.
Program every_instruction() {
  std::mt19937 random(1);
  Program program{{{.id = 1, .groups = {{2}, {3, -1, 1}}}, {.id = 2}, {.id = 3}}};
  for (const OpcodeInfo& about : kOpcodes) {
    if (about.name.empty()) continue;
    Instruction instruction{.op = about.op};
    for (const Field& field : fields_of(about.form)) {
      const int32_t value = std::uniform_int_distribution<int32_t>(field.min, field.max)(random);
      field.set(instruction, field.name == "core" ? 3 : field.name == "group" ? 1 : value);
    }
    program.cores[0].code.push_back(instruction);
  }
  return program;
}

Program with_manifest() {
  Program program = assemble(".core 0\n.group 1\nmvmul r0, r1, group=0, mbiw=8");
  Manifest& manifest = program.manifest.emplace();
  manifest = {.model_name = "net",
              .pipeline_depth = 2,
              .crossbar_rows = 64,
              .weights_across = 32,
              .activation_bits = 8,
              .weight_bits = 8,
              .partial_sum_bits = 24,
              .local_memory_bytes = 100,
              .global_memory_bytes = 100};
  manifest.inputs = {{"x", {2, 3}, {1, 0}, "float32", 8, 8, 0.1}};
  manifest.layers = {{"a \"layer\"", "Gemm"}};
  manifest.purposes = {{0, 2, true, {0.1, 0.2, 1.0 / 3}}};
  manifest.constants = {std::make_shared<Constant>(Constant{4, {1, 2, 3, NAN}, {5, 6, 7, 8}})};
  manifest.matrices = {{0, {{0, 2, 0, 2, 0, 2}}}};
  program.cores[0].groups[0].matrix = 0;
  program.cores[0].purposes = {0};
  program.cores[0].preloads = {{96, 8, 0}};
  return program;
}

TEST_F(ProgramFiles, EveryFormKeepsEveryInstructionGroupAndCore) {
  const Program program = every_instruction();
  for (const char* name : {"folder", "p.json", "p.json.gz", "p.asm"}) {
    write_program(program, folder / name, form_of(name));
    const Program copy = read_program(folder / name);
    EXPECT_EQ(disassemble(copy), disassemble(program)) << name;
    EXPECT_TRUE(copy.cores[0].code == program.cores[0].code) << name;
  }
  EXPECT_TRUE(fs::exists(folder / "folder/core_0.pim")) << "pimsim-nn needs a file for every id";
}

TEST_F(ProgramFiles, APimFileHasThePublishedLayout) {
  write_program(assemble(".core 0\nvvadd r1, r2, r3, len=258, offset_select=4, offset_value=-1"), folder);
  EXPECT_EQ(contents(folder / "core_0.pim"), "PIMB\1\0\0\0\1\0\0\0\12\1\2\0\3\0\0\0\4\0\0\0\xff\xff\xff\xff\2\1\0\0"s);
}

TEST_F(ProgramFiles, PimcompsDialectIsRead) {
  const Program program =
      read_program(write("p.json", R"({"config": {"core_cnt": 1, "xbar_size": [128, 128]}, "core7": [
      {"op": "mvmul", "group": 4, "mbiw": 8}, {"op": "mvmul", "group": 1, "mbiw": 8}, {"op": "mvmul", "group": 4, "mbiw": 8},
      {"op": "lldi", "imm": 0.0, "len": 9, "offset": {"offset_select": 1, "offset_value": 2}}, {"op": "vsigmoid", "len": 1},
      {"op": "vsub", "len": 1, "comment": ["any", {"thing": null}]}, {"op": "ld", "rs1": 1, "size": 64}, {"op": "sldi", "imm": 4294967295}]})"));
  EXPECT_EQ(disassemble(program), disassemble(assemble(R"(.core 7
      .group 4
      .group 1
      mvmul r0, r0, 0, 8
      mvmul r0, r0, 1, 8
      mvmul r0, r0, 0, 8
      lldi r0, 0, 9, 1, 2
      vsigm r0, r0, 1
      vvsub r0, r0, r0, 1
      ld r0, r1, 64
      sldi r0, -1)")));
}

TEST_F(ProgramFiles, APimFileWinsOverAJsonOne) {
  write_program(assemble(".core 0\nsldi r1, 1\n.core 1"), folder);
  write("core_0.json", R"([{"op": "sldi", "imm": 2}])");
  write("core_1.json", R"([{"op": "sldi", "imm": 3}])");
  fs::remove(folder / "core_1.pim");
  const Program program = read_program(folder);
  EXPECT_EQ(program.cores[0].code[0].a, 1);
  EXPECT_EQ(program.cores[1].code[0].a, 3);
}

TEST_F(ProgramFiles, ADamagedPimFileNamesCoreAndInstruction) {
  write_program(assemble(".core 0\n.core 1\nnop\nsldi r1, 1\nnop"), folder);
  const std::string whole = contents(folder / "core_1.pim");
  const auto changed = [&](size_t place, char byte) { return std::string(whole).replace(place, 1, 1, byte); };
  const std::pair<std::string, const char*> cases[] = {
      {whole.substr(0, 55), "core 1: the header counts 3 instructions, but the file ends at instruction 2"},
      {changed(11, '\x7f'), "the header counts 2130706435"},
      {whole.substr(0, 5), "cut short"},
      {changed(4, 2), "version 2"},
      {changed(32, 40), "core 1, instruction 1 (?): 40 is no instruction's code"},
      {changed(33, 32), "core 1, instruction 1 (sldi): rd is 32"},
  };
  for (const auto& [bytes, message] : cases) {
    write("core_1.pim", bytes);
    EXPECT_THAT(why_not(folder), HasSubstr(message));
  }
  fs::rename(folder / "core_1.pim", folder / "core_2.pim");
  EXPECT_THAT(why_not(folder), HasSubstr("core_2.pim: core_cnt in config.json is only 2"));
  fs::remove(folder / "core_2.pim");
  EXPECT_THAT(why_not(folder), HasSubstr("core_1.pim is missing"));
}

TEST_F(ProgramFiles, ADamagedJsonProgramNamesCoreAndInstruction) {
  const std::string start = R"({"config": {"array_group_map": {"core0": []}}, "core0": [{"op": "nop"}, )";
  const std::pair<std::string, const char*> cases[] = {
      {start + R"({"op": "vrelu", "l)", "core 0, instruction 1: not valid JSON"},
      {start + R"({"op": "vrelo"}]})", "core 0, instruction 1: 'vrelo' is no instruction; did you mean 'vrelu'?"},
      {start + R"({"op": "vrelu", "rd": 256}]})", "core 0, instruction 1: rd is 256"},
      {start + R"({"op": "sldi", "imm": 1e-99999}]})", "too large or too small"},
      {start + R"({"rd": 1}]})", "\"op\" is missing"},
      {start + R"({"op": "nop"}], "core0": []})", "core 0 is given twice"},
      {start + R"({"op": "nop"}], "core1": []})", "array_group_map has no core1"},
      {start + R"({"x": )" + std::string(100, '['), "nested over 32"},
      {R"({"chip_config": {}})", "is not a program"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(why_not(write("p.json", text)), HasSubstr(message));
  write_program(every_instruction(), folder / "p.gz", ProgramForm::gzip);
  fs::resize_file(folder / "p.gz", fs::file_size(folder / "p.gz") - 6);
  EXPECT_THAT(why_not(folder / "p.gz"), HasSubstr("cut short"));
}

TEST(Assembly, OtherWaysToTypeItGiveTheSameProgram) {
  const std::string clean = disassemble(assemble(".core 0\nsldi r1, 4096\nsend r1, core=1, size=8\n.core 1\n"));
  EXPECT_EQ(disassemble(assemble(
                "\xEF\xBB\xBF.core 1\r\n.CORE 0 # first\r\n\tSLDI R1 0x1000 // a\r\nsend size = 8,core=1,rd=r1")),
            clean);
  EXPECT_EQ(assemble(clean).cores[0].code[1].rs1, 1) << "a send has its address in both rd and rs1";
}

TEST(Assembly, AMistakeIsRefusedWithItsPlace) {
  const std::pair<const char*, const char*> cases[] = {
      {"nop", "p:1: this belongs to no core"},
      {".core 0\n\nvvadd r0, r1, r2", "p:3: len is missing"},
      {".core 0\nvrelu r0, r1, lem=3", "did you mean 'len'?"},
      {".core 0\nvrelu r0, 1, 3", "rs1 must be a register"},
      {".core 0\nsldi r32, 1", "rd is 32, but must be from 0 to 31"},
      {".core 0\nsldi r0, 1, 2", "too many operands"},
      {".core 0\nwait 32, 1", "event_register is 32"},
      {".core 0\n.core 0", "p:2: core 0 is given twice"},
      {".format 2", "format is 2"},
      {".core 0\nnop\nsync core=5, event_register=0", "core 0, instruction 1 (sync): the program has no core 5"},
      {".core 0\nmvmul r0, r1, 0, 8", "core 0, instruction 0 (mvmul): group is 0, but the core has 0 array groups"},
      {".core 0\n.group 1\nmvmul r0, r1, 1, 8", "group is 1, but the core has 1 array groups"},
      {".core 0\nrecv r0, 1, 8\nrecv r0, 1, 8\n.core 1\nsend r0, 0, 8\nnop\nsend r0, 0, 9",
       "core 0, instruction 1 (recv) moves 8 bytes, but its partner, core 1, instruction 2 (send), moves 9"},
  };
  for (const auto& row : cases) EXPECT_THAT(refusal([&] { assemble(row.first, "p"); }), HasSubstr(row.second));
}

TEST(Assembly, TheManualListsEveryInstruction) {
  std::string table = "|---|---|---|---|\n";
  for (const OpcodeInfo& about : kOpcodes) {
    if (about.name.empty()) continue;
    std::string operands;
    for (const Field& field : fields_of(about.form)) {
      if (!field.name.starts_with("offset") || about.op == Opcode::sld)
        operands += fmt::format("{}{}", operands.empty() ? " " : ", ", field.name);
    }
    table += fmt::format("| {} | `{}{}` | {} | {} |\n", int(about.op), about.name, operands,
                         is_base(about.op) ? "base" : "extended", about.meaning);
  }
  expect_in_manual("isa.md", table);
}

TEST(Fit, AChipThatLacksSomethingIsRefusedWithTheDifference) {
  const auto on_tiny = [](const Program& program, const char* setting) {
    return refusal([&] { check_fit(program, with_settings(load_arch("tiny"), {parse_setting(setting)})); });
  };
  const Program parts = assemble(".core 3\n.group 4\n.group 2\n.group 6, part=1\nnop\nnop");
  EXPECT_THAT(on_tiny(parts, "cores=3"), HasSubstr("it uses core 3, but the chip has 3 cores"));
  EXPECT_THAT(on_tiny(parts, "core.matrix.crossbars=5"), HasSubstr("needs 6 crossbars"));
  EXPECT_THAT(on_tiny(parts, "core.matrix.crossbars=6"), HasSubstr("write_latency_ns is 0"));
  EXPECT_EQ(on_tiny(parts, "core.matrix.crossbar.write_latency_ns=1"), "(accepted)");
  EXPECT_THAT(on_tiny(assemble(".core 0\nnop\nnop"), "core.instruction_memory=1"), HasSubstr("has 2 instructions"));
  EXPECT_EQ(on_tiny(with_manifest(), "core.local_memory.size=100"), "(accepted)");
  EXPECT_THAT(on_tiny(with_manifest(), "core.local_memory.size=99"),
              HasSubstr("needs 100 bytes, but core.local_memory.size is 99"));
  EXPECT_THAT(on_tiny(with_manifest(), "core.matrix.crossbar.rows=128"), HasSubstr("rows = 64, but the chip has 128"));
}

TEST_F(ProgramFiles, TheManifestAndWeightsSurviveExactly) {
  write_program(with_manifest(), folder / "a");
  const Program copy = read_program(folder / "a");
  const Manifest& manifest = copy.manifest.value();
  EXPECT_EQ(manifest.purposes.at(0).scales.result, 1.0 / 3);
  EXPECT_THAT(manifest.constants.at(0)->levels, ElementsAre(5, 6, 7, 8));
  EXPECT_THAT(manifest.inputs.at(0).order, ElementsAre(1, 0));
  EXPECT_EQ(copy.cores[0].preloads.at(0).address, 96);
  write_program(copy, folder / "b");
  for (const fs::path& file : program_files(folder / "a"))
    EXPECT_EQ(contents(folder / "b" / file.filename()), contents(file));

  fs::remove(folder / "a/weights.bin");
  EXPECT_EQ(read_program(folder / "a", Weights::skip).manifest.value().layers.at(0).name, "a \"layer\"");
  EXPECT_THAT(why_not(folder / "a"), HasSubstr("weights.bin"));
}

TEST_F(ProgramFiles, AManifestThatPointsOutsideIsRefused) {
  const std::pair<void (*)(Program&), const char*> cases[] = {
      {[](Program& p) { p.manifest->matrices[0].blocks[0].stride = 3; }, "a block's last row"},
      {[](Program& p) { p.manifest->inputs[0].address = 95; }, "a region's address"},
      {[](Program& p) { p.manifest->purposes[0].layer = 1; }, "the number of a layer"},
      {[](Program& p) { p.cores[0].preloads[0].address = 97; }, "a preload's address"},
      {[](Program& p) { p.cores[0].code.push_back({}); }, "has 2 instructions, but was compiled with 1"},
  };
  for (const auto& [damage, message] : cases) {
    Program program = with_manifest();
    damage(program);
    write_program(program, folder);
    EXPECT_THAT(why_not(folder), HasSubstr(message));
  }
  write_program(with_manifest(), folder);
  write("weights.bin", contents(folder / "weights.bin").replace(38, 1, "\x7f"));
  EXPECT_THAT(why_not(folder), HasSubstr("it ends inside its values"));
}

TEST_F(OutputFolders, OnlyItsOwnEarlierFilesAreRemoved) {
  write("notes.txt", "mine");
  write("core_9.txt", "mine");
  write_program(every_instruction(), folder);
  write_program(with_manifest(), folder);
  write_program(assemble(".core 0"), folder);
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  EXPECT_THAT(names, ElementsAre(".pimcycle-program", "config.json", "core_0.pim", "core_9.txt", "notes.txt"));
}

TEST_F(OutputFolders, AForeignFileIsNeverReplaced) {
  write("config.json", "mine");
  EXPECT_THAT(refusal([&] { write_program(with_manifest(), folder); }), HasSubstr("did not write this file"));
  EXPECT_EQ(contents(folder / "config.json"), "mine");
}

TEST_F(OutputFolders, ACommitThatWasCutShortIsReadWholeAndFinishedByTheNextWriter) {
  write_program(every_instruction(), folder);
  write_program(with_manifest(), folder / ".pimcycle-program-whole");
  fs::copy_file(folder / ".pimcycle-program-whole/config.json", folder / "config.json",
                fs::copy_options::overwrite_existing);
  EXPECT_EQ(disassemble(read_program(folder)), disassemble(with_manifest()));
  {
    const OutputFolder next(folder, "program");
    EXPECT_THAT(refusal([&] { OutputFolder(folder, "program").commit(); }), HasSubstr("another pimcycle"));
  }
  EXPECT_EQ(whole_folder(folder, "program"), folder);
  EXPECT_EQ(disassemble(read_program(folder)), disassemble(with_manifest()));
}

TEST(Npy, IntegersRoundAndSaturate) {
  EXPECT_THAT(parse_npy(to_npy({{4}, {-300, 2.5, 300, NAN}, "int8"})).values, ElementsAre(-128, 2, 127, 0));
  EXPECT_THAT(parse_npy(to_npy({{4}, {0, 1e-7, -2049, 1e6}, "float16"})).values,
              ElementsAre(0, 0x1p-23, -2048, INFINITY));
}

TEST(Npy, AHeaderThatClaimsTooMuchIsRefused) {
  for (const int64_t size : {int64_t{3}, int64_t{1} << 30, int64_t{1} << 50, int64_t{-2}}) {
    EXPECT_THAT(refusal([&] { parse_npy(to_npy({{size}, {1, 2}})); }), HasSubstr("its shape"));
  }
}

}  // namespace
}  // namespace pimcycle
