// The selector grammar. It never backtracks over an action, so the compiler can emit instructions as it goes.
#include "selector/compiler.hpp"

#include <tao/pegtl.hpp>

#include <algorithm>

namespace roost::selector {
namespace {

using namespace tao::pegtl;
using Op = Operation;

template <std::size_t size>
struct Text {
  constexpr Text(const char (&text)[size]) { std::copy_n(text, size, characters); }
  char characters[size]{};
};

template <auto member>
struct CallAction {
  static void apply(const auto& input, Compiler& compiler) { (compiler.*member)(input.string_view()); }
};

template <Op operation>
struct EmitAction {
  static void apply0(Compiler& compiler) { compiler.apply(operation); }
};

template <Text what>
struct ExpectedAction {
  static void apply(const auto& input, Compiler& compiler) { compiler.expected(input.begin(), what.characters); }
};

template <Text what>
struct FailAction {
  static void apply(const auto& input, Compiler& compiler) { compiler.fail(input.begin(), what.characters); }
};

// clang-format off
template <auto member, class Rule> using Call = if_apply<Rule, CallAction<member>>;
template <Op operation> using Emit = apply0<EmitAction<operation>>;
template <class Rule, Text what> using Need = sor<Rule, apply<ExpectedAction<what>>>;
template <class Rule, Text what> using Refuse = if_apply<Rule, FailAction<what>>;

struct Comment : sor<seq<two<'-'>, until<eolf>>,
                     seq<string<'/', '*'>, Need<until<string<'*', '/'>>, "the end of the comment">>> {};
struct Blank : star<sor<space, Comment>> {};
template <class Rule> struct Token : seq<Call<&Compiler::token, Rule>, Blank> {};
template <char... characters> using Symbol = Token<string<characters...>>;

// The gaps are punctuation, so that a typographic quote is an error and not part of a name.
struct NameStart : sor<alpha, one<'_', '$'>, utf8::ranges<0xAA, 0x1FFF, 0x2070, 0x2FFF, 0x3004, 0x10FFFF>> {};
struct NamePart : sor<NameStart, digit> {};
#define ROOST_WORD(name, text) struct name : seq<TAO_PEGTL_ISTRING(text), not_at<NamePart>> {}
ROOST_WORD(AndWord, "AND");
ROOST_WORD(BetweenWord, "BETWEEN");
ROOST_WORD(EscapeWord, "ESCAPE");
ROOST_WORD(FalseWord, "FALSE");
ROOST_WORD(InWord, "IN");
ROOST_WORD(IsWord, "IS");
ROOST_WORD(LikeWord, "LIKE");
ROOST_WORD(NotWord, "NOT");
ROOST_WORD(NullWord, "NULL");
ROOST_WORD(OrWord, "OR");
ROOST_WORD(TrueWord, "TRUE");
#undef ROOST_WORD
struct Reserved : sor<AndWord, BetweenWord, EscapeWord, InWord, IsWord, LikeWord, NotWord, OrWord> {};

template <char quote>
struct Quoted : sor<seq<one<quote>, star<sor<two<quote>, utf8::not_one<quote>>>, one<quote>>,
                    Refuse<one<quote>, "this quote is never closed">> {};
struct String : Quoted<'\''> {};
struct Name : sor<seq<not_at<Reserved>, NameStart, star<NamePart>>, Quoted<'"'>> {};

struct Digits : plus<digit> {};
struct Exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, Digits> {};
struct RealSuffix : one<'f', 'F', 'd', 'D'> {};
struct Fraction : sor<seq<Digits, one<'.'>, opt<Digits>>, seq<one<'.'>, Digits>> {};
struct Real : sor<seq<Fraction, opt<Exponent>, opt<RealSuffix>>, seq<Digits, Exponent, opt<RealSuffix>>,
                  seq<Digits, RealSuffix>> {};
struct Integer : seq<sor<seq<istring<'0', 'x'>, plus<xdigit>>, Digits>, opt<one<'l', 'L'>>> {};

struct Atom : Token<sor<Call<&Compiler::string, String>,
                        Call<&Compiler::real, Real>,
                        Call<&Compiler::integer, Integer>,
                        Call<&Compiler::boolean, sor<TrueWord, FalseWord>>,
                        Call<&Compiler::null, NullWord>,
                        Call<&Compiler::identifier, Name>>> {};

template <class Opener, class... Rest>
using Nested = seq<Call<&Compiler::enter, Opener>, Rest..., Call<&Compiler::leave, success>>;
template <class Operator, class Right, Op operation>
using Infix = seq<Operator, Need<Right, "a value">, Emit<operation>>;

struct Disjunction;
struct Factor : sor<Atom,
                    Nested<Symbol<'('>, Need<Disjunction, "a value">, Need<Symbol<')'>, "an operator or \")\"">>,
                    Nested<Symbol<'+'>, Need<Factor, "a value">, Emit<Op::Plus>>,
                    Nested<Symbol<'-'>, Need<Factor, "a value">, Emit<Op::Minus>>> {};
struct Product : seq<Factor, star<sor<Infix<Symbol<'*'>, Factor, Op::Multiply>,
                                      Infix<Symbol<'/'>, Factor, Op::Divide>,
                                      Infix<Symbol<'%'>, Factor, Op::Remainder>>>> {};
struct Sum : seq<Product, star<sor<Infix<Symbol<'+'>, Product, Op::Add>,
                                   Infix<Symbol<'-'>, Product, Op::Subtract>>>> {};

template <auto member> using StringFor = Need<Token<Call<member, String>>, "a string in single quotes">;
struct Range : seq<Token<BetweenWord>, Need<Sum, "a value">, Need<Token<AndWord>, "AND">, Need<Sum, "a value">> {};
struct Set : seq<Token<InWord>, Need<Call<&Compiler::beginSet, Symbol<'('>>, "\"(\"">,
                 list<StringFor<&Compiler::setMember>, Symbol<','>>, Need<Symbol<')'>, "\",\" or \")\"">,
                 Emit<Op::In>> {};
struct Pattern : seq<Token<LikeWord>, StringFor<&Compiler::pattern>,
                     opt<Token<EscapeWord>, StringFor<&Compiler::escape>>, Emit<Op::Like>> {};
struct NullTest : seq<Need<Token<NullWord>, "NULL">, Emit<Op::IsNull>> {};
struct Negated : sor<seq<Range, Emit<Op::NotBetween>>, seq<sor<Set, Pattern>, Emit<Op::Not>>> {};

struct Test : sor<Refuse<two<'='>, "write = to compare, not ==">,
                  Refuse<string<'!', '='>, "write <> for \"not equal\", not !=">,
                  Infix<Symbol<'='>, Sum, Op::Equal>,
                  Infix<Symbol<'<', '>'>, Sum, Op::NotEqual>,
                  Infix<Symbol<'<', '='>, Sum, Op::LessOrEqual>,
                  Infix<Symbol<'>', '='>, Sum, Op::GreaterOrEqual>,
                  Infix<Symbol<'<'>, Sum, Op::Less>,
                  Infix<Symbol<'>'>, Sum, Op::Greater>,
                  seq<Range, Emit<Op::Between>>, Set, Pattern,
                  seq<Token<IsWord>, sor<seq<Token<NotWord>, NullTest, Emit<Op::Not>>, NullTest>>,
                  seq<Token<NotWord>, Need<Negated, "BETWEEN, IN or LIKE">>> {};

struct Negation : sor<Nested<Token<NotWord>, Need<Negation, "a value">, Emit<Op::Not>>, seq<Sum, opt<Test>>> {};
struct Conjunction : seq<Negation, star<Infix<seq<Token<AndWord>, Emit<Op::JumpIfFalse>>, Negation, Op::And>>> {};
struct Disjunction : seq<Conjunction, star<Infix<seq<Token<OrWord>, Emit<Op::JumpIfTrue>>, Conjunction, Op::Or>>> {};
struct Whole : seq<Blank, sor<eof, seq<Need<Disjunction, "a value">, Need<eof, "an operator">>>> {};
// clang-format on

}  // namespace

void parse(std::string_view text, Program& program) {
  Compiler compiler(text, program);
  if (text.size() > maxTextBytes) {
    compiler.fail(text.data() + maxTextBytes, "it is longer than " + std::to_string(maxTextBytes) + " bytes");
  }
  memory_input<tracking_mode::lazy, eol::lf_crlf, const char*> input(text.data(), text.size(), "selector");
  tao::pegtl::parse<Whole>(input, compiler);
  compiler.finish();
}

}  // namespace roost::selector
