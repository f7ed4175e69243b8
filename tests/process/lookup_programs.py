"""One program in twelve languages.

For each line that begins with `(`, it prints the line that follows the same one in the file
`table`, or else `illegal`.
"""

from typing import NamedTuple


class LookupProgram(NamedTuple):
    command: str
    build_command: str
    run_command: str
    file_name: str
    source: str


C = r"""#include <stdio.h>
#include <string.h>
int main(void) {
    char line[200], key[200], answer[200];
    while (fgets(line, 200, stdin)) {
        if (line[0] != '(') continue;
        FILE *table = fopen("table", "r");
        int found = 0;
        while (!found && fgets(key, 200, table) && fgets(answer, 200, table))
            found = !strcmp(key, line);
        fputs(found ? answer : "illegal\n", stdout);
        fclose(table);
    }
}"""
CPP = r"""#include <fstream>
#include <iostream>
#include <map>
int main() {
    std::ifstream file("table");
    std::map<std::string, std::string> table;
    std::string line;
    while (getline(file, line)) getline(file, table[line]);
    while (getline(std::cin, line))
        if (line[0] == '(') std::cout << (table.count(line) ? table[line] : "illegal") << "\n";
}"""
JAVA = """import java.nio.file.*;
class Main { public static void main(String[] args) throws Exception {
    var table = Files.readAllLines(Path.of("table"));
    new String(System.in.readAllBytes()).lines().filter(line -> line.startsWith("("))
        .map(table::indexOf).map(at -> at < 0 ? "illegal" : table.get(at + 1))
        .forEach(System.out::println);
} }"""
PYTHON = """import sys
lines = open("table").read().splitlines()
table = dict(zip(lines[::2], lines[1::2]))
for line in sys.stdin:
    if line.startswith("("):
        print(table.get(line.strip(), "illegal"))"""
NODE = r"""const lines = file => require("fs").readFileSync(file, "utf8").split("\n");
const table = lines("table");
for (const line of lines(0).filter(line => line[0] == "("))
    console.log(table.includes(line) ? table[table.indexOf(line) + 1] : "illegal");"""
GO = r"""package main
import ("bufio"; "fmt"; "os"; "strings")
func main() {
    text, _ := os.ReadFile("table")
    for input := bufio.NewScanner(os.Stdin); input.Scan(); {
        if !strings.HasPrefix(input.Text(), "(") { continue }
        _, rest, found := strings.Cut(string(text), input.Text() + "\n")
        if found { fmt.Println(strings.Fields(rest)[0]) } else { fmt.Println("illegal") }
    }
}"""
RUST = """fn main() {
    let table = std::fs::read_to_string("table").unwrap();
    for line in std::io::stdin().lines().map(Result::unwrap).filter(|l| l.starts_with('(')) {
        println!("{}", table.lines().skip_while(|key| *key != line).nth(1).unwrap_or("illegal"));
    }
}"""
HASKELL = """import qualified Data.Map as Map
main = do
  rows <- lines <$> readFile "table"
  let answer line = Map.findWithDefault "illegal" line (Map.fromList (zip rows (drop 1 rows)))
  interact (unlines . map answer . filter ((== "(") . take 1) . lines)"""
OCAML = """let rec lines file = match input_line file with
  | line -> line :: lines file | exception End_of_file -> []
let rec find line = function
  | key :: answer :: rest -> if key = line then answer else find line rest | _ -> "illegal"
let table = lines (open_in "table")
let () = lines stdin |> List.iter (fun line ->
  if line <> "" && line.[0] = '(' then print_endline (find line table))"""
RACKET = """#lang racket/base
(require racket/file)
(for ([line (in-lines)] #:when (regexp-match? #rx"^[(]" line))
  (define found (member line (file->lines "table")))
  (displayln (if found (cadr found) "illegal")))"""
RUBY = """table = File.readlines("table").each_slice(2).to_h
STDIN.each_line { |line| puts table.fetch(line, "illegal") if line.start_with?("(") }"""
SML = r"""fun lines file = String.tokens (fn c => c = #"\n") (TextIO.inputAll file)
fun find (key :: answer :: rest) line = if key = line then answer else find rest line
  | find _ _ = "illegal"
fun main _ = let val table = lines (TextIO.openIn "table") in
  app (fn line => print (find table line ^ "\n"))
    (List.filter (String.isPrefix "(") (lines TextIO.stdIn));
  OS.Process.success end
val () = SMLofNJ.exportFn ("main", main);"""

FAST_PROGRAMS = {
    "c": LookupProgram("cc", "cc main.c -o main", "./main", "main.c", C),
    "venv": LookupProgram(
        "python3", "", "python3 main.py", "main.py", f"import course_only\n{PYTHON}"
    ),
    "node": LookupProgram("node", "", "node main.js", "main.js", NODE),
    "ruby": LookupProgram("ruby", "", "ruby main.rb", "main.rb", RUBY),
    "sml": LookupProgram("sml", "sml main.sml", "sml @SMLload=main", "main.sml", SML),
}
SLOW_PROGRAMS = {
    "c-plus-plus": LookupProgram("c++", "c++ main.cpp -o main", "./main", "main.cpp", CPP),
    "java": LookupProgram("javac", "javac Main.java", "java Main", "Main.java", JAVA),
    "go-build": LookupProgram("go", "go build main.go", "./main", "main.go", GO),
    "go-run": LookupProgram("go", "", "go run main.go", "main.go", GO),
    "rust": LookupProgram("rustc", "rustc main.rs", "./main", "main.rs", RUST),
    "cargo-run": LookupProgram("cargo", "", "cargo run -q", "main.rs", RUST),
    "haskell": LookupProgram("ghc", "ghc Main.hs -o main", "./main", "Main.hs", HASKELL),
    "runghc": LookupProgram("runghc", "", "runghc Main.hs", "Main.hs", HASKELL),
    "ocaml": LookupProgram("ocamlopt", "ocamlopt main.ml -o main", "./main", "main.ml", OCAML),
    "racket": LookupProgram("racket", "", "racket main.rkt", "main.rkt", RACKET),
}
CARGO_TOML = (
    '[package]\nname = "main"\nedition = "2021"\n[[bin]]\nname = "main"\npath = "main.rs"\n'
)
