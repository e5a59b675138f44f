// Values to and from YAML. The tree is built from the parser's events, so that the limits hold while it grows.
#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>

#include "compiler/target/files.h"
#include "compiler/target/text.h"
#include "compiler/target/value.h"

namespace pimcycle {
namespace {

constexpr size_t kBytesPerValue = 64;  // long text counts as several values

class TreeBuilder : public YAML::EventHandler {
 public:
  Value root;

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({Value(), 1}, mark, anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    add({text, 1 + text.size() / kBytesPerValue}, mark, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::ParserException(mark, "an alias lies inside the value that it names");
    count(found->second.size, mark);
    add(found->second, mark, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Value::List(), mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Value::Map(), mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Node {
    Value value;
    size_t size = 1;
    size_t height = 0;
  };
  struct Open {
    Node node;
    YAML::Mark mark;
    YAML::anchor_t anchor;
    std::optional<Value> key;
    std::map<std::string, int32_t> lines;  // of its keys
    Value::Map merged;                     // by `<<`
  };

  void count(size_t values, const YAML::Mark& mark) {
    total_ += values;
    if (total_ > kMaxYamlValues) {
      throw YAML::ParserException(mark, fmt::format("over {} values, with aliases expanded", kMaxYamlValues));
    }
  }

  void check_depth(size_t height, const YAML::Mark& mark) const {
    if (open_.size() + height > kMaxNesting) {
      throw YAML::ParserException(mark, fmt::format("nested over {} levels deep", kMaxNesting));
    }
  }

  void open(Value empty, const YAML::Mark& mark, YAML::anchor_t anchor) {
    check_depth(1, mark);
    open_.push_back({{std::move(empty), 1, 1}, mark, anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (auto& [key, value] : done.merged) {
      if (done.lines.emplace(key, value.line).second) done.node.value.append(key, std::move(value));
    }
    add(std::move(done.node), done.mark, done.anchor);
  }

  void add(Node node, const YAML::Mark& mark, YAML::anchor_t anchor) {
    count(anchor == YAML::NullAnchor ? 1 : node.size, mark);
    check_depth(node.height, mark);
    node.value.line = mark.line + 1;
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      if (node.value.is_null()) return;
      if (!root.is_null()) throw YAML::ParserException(mark, "a second document starts here; keep one in a file");
      root = std::move(node.value);
      return;
    }
    Open& parent = open_.back();
    parent.node.size += node.size;
    parent.node.height = std::max(parent.node.height, node.height + 1);
    if (parent.node.value.is<Value::List>()) {
      parent.node.value.append(std::move(node.value));
    } else if (!parent.key) {
      if (!node.value.is<std::string>()) throw YAML::ParserException(mark, "a key must be text");
      const auto [first, is_new] = parent.lines.emplace(node.value.text(), node.value.line);
      if (!is_new) {
        throw YAML::ParserException(
            mark, fmt::format("{} was given on line {} already; keep one", in_quotes(first->first), first->second));
      }
      parent.key = std::move(node.value);
    } else {
      node.value.line = parent.key->line;
      if (parent.key->text() == "<<" && node.value.is<Value::Map>()) {
        parent.merged = node.value.map();
      } else {
        parent.node.value.append(parent.key->text(), std::move(node.value));
      }
      parent.key.reset();
    }
  }

  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  size_t total_ = 0;
};

void emit(const Value& value, YAML::Emitter& out) {
  if (value.is<Value::Map>()) {
    out << YAML::BeginMap;
    for (const auto& [key, member] : value.map()) emit(member, out << YAML::Key << key << YAML::Value);
    out << YAML::EndMap;
  } else if (value.is<Value::List>()) {
    out << YAML::BeginSeq;
    for (const Value& item : value.list()) emit(item, out);
    out << YAML::EndSeq;
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << value.text();
  }
}

// The parser does not name these causes of its errors, and an editor does not show them.
std::string_view hidden_cause(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (has("\u00A0")) return "; the file has a no-break space, so retype its spaces";
  if (has("\r") && !has("\n")) return "; its lines end in CR alone, so save it with LF or CRLF";
  return has("\n\t") ? "; if this is YAML, indent with spaces, not tabs" : "";
}

std::string_view line_of(std::string_view text, int line) {
  for (; line > 0 && text.find('\n') != std::string_view::npos; --line) text.remove_prefix(text.find('\n') + 1);
  return trimmed(text.substr(0, text.find('\n')));
}

}  // namespace

Value parse_yaml(std::string_view text, const std::string& name) {
  std::istringstream stream{std::string(text)};
  TreeBuilder builder;
  try {
    YAML::Parser parser(stream);
    for (int documents = 0; documents < 2 && parser.HandleNextDocument(builder);) ++documents;
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}:{}: {}, at {}{}", name, error.mark.line + 1, printable(error.msg),
                                 in_quotes(line_of(text, error.mark.line)), hidden_cause(text)));
  }
  return std::move(builder.root);
}

Value read_yaml(const std::filesystem::path& path) { return parse_yaml(read_file(path, kMaxYamlBytes), path); }

std::string to_yaml(const Value& value) {
  YAML::Emitter out;
  emit(value, out);
  return std::string(out.c_str()) + "\n";
}

}  // namespace pimcycle
