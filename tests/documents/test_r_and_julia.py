from pathlib import PurePath

from profls.documents.outline import Outline
from profls.languages import language_of

R = r"""# hidden <- function() {
read.all <- function(path,
                     sep = "}") {
  lapply(path, function(each)
    scan(each))
}
short = \(x) x +
  1
`%or%` <- function(a, b) if (is.null(a))
  b else a
text <- "function() {
inside"
Shop <- R6Class(public = list(
  sell = function() {
    r"(})"
  },
  buy = function() 1
))
last <-
  function() NULL
"""
JULIA = """module Shop
function total(items::Vector{T})::Int where T
    map(items) do item
        item.price
    end
end
half(x) = x / 2
Base.show(io, x) = 1
@inline function push_all!(a) 1 end
macro timed(x) x end
prices[1] = 2
end
"""


def functions(name, text):
    outline = Outline(text, language_of(PurePath(name)))
    return [(each.name, each.line, each.end, each.is_closure) for each in outline.definitions]


def test_r():
    assert functions("a.R", R) == [
        ("read.all", 2, 6, False),
        ("", 4, 5, True),
        ("short", 7, 8, False),
        ("%or%", 9, 10, False),
        ("sell", 14, 16, True),
        ("buy", 17, 17, True),
        ("last", 19, 20, False),
    ]


def test_r_while_it_is_being_typed():
    for size in range(len(R)):
        assert all(start <= end for _name, start, end, _ in functions("a.r", R[:size]))


def test_julia():
    assert functions("a.jl", JULIA) == [
        ("total", 2, 6, False),
        ("", 3, 5, True),
        ("half", 7, 7, False),
        ("show", 8, 8, False),
        ("push_all!", 9, 9, False),
        ("timed", 10, 10, False),
    ]


def test_julias_operators_and_constructors_have_the_names_that_it_prints():
    text = "Base.:+(a, b) = 1\nBase.:(==)(a, b) = true\nBox{T}(x) where T = 1\n(box::Box)(x) = 2\n"
    assert [name for name, *_ in functions("a.jl", text)] == ["+", "==", "Box", "Box"]
