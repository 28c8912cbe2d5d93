#!/usr/bin/env bash
# Calls that could only give a wrong answer do not compile. Each language's are in one file, beside a
# right call: every line marked `refused` must be named in an error, and no other.
# shellcheck source=tests/support/compile.sh
source "$TOP_SRCDIR/tests/support/compile.sh"

# expect_refusals FILE FLAG...
expect_refusals() {
    compiler_for "$1" || return 0
    # Clang stops at 20 errors.
    [[ $("${compiler[@]}" --version) != *@(clang|DPC++)* ]] || compiler+=(-ferror-limit=0)
    ! "${compiler[@]}" -fsyntax-only -w "$@" >errors 2>&1 || fail "$1 compiled"
    grep -n refused "$1" | cut -d: -f1 >expected
    grep -v ' from .*[:,]$' errors | grep -Eo "^$1[:(][0-9]+" | grep -Eo '[0-9]+$' | sort -nu >found
    diff expected found || fail "$1: the lines to refuse (<) and those refused (>) differ: $(cat errors)"
}

cat >calls.cpp <<'END'
#include <tideway.hpp>
using namespace tideway;
void calls(Runtime &r, Graph &g, long n, double d, std::vector<double> v, std::vector<int> k)
{
    auto by_value = [](int, long sum) { return sum + 1; };
    parallel_reduce(r, 9, [](int, auto &&sum) { sum++; }, n);
    parallel_reduce(r, 9, by_value, n); // refused
    parallel_reduce(r, 9, std::ref(by_value), n); // refused
    parallel_reduce(r, 9, [](int, auto sum) { sum++; }, n); // refused
    parallel_reduce(r, 9, [](auto, auto sum, Worker) { sum++; }, n); // refused
    parallel_reduce(r, 9, [](int, const long &) {}, n); // refused
    parallel_reduce(g, [](int, double sum) { sum++; }, n); // refused
    parallel_for(g, [](short) {}); // refused
    reduce(r, 9, v.data(), Commutative(d, 0, std::plus<int>())); // refused
    dot(r, 9, v.data(), v.data(), n); // refused
    g.carry(std::vector<int>(9)); // refused
    g.carry_packed([&](int i) { return &v[i]; }, [](int, double *) {}); // refused
    g.carry_packed([&](int i) { return v[i]; }, [](int, long) {}); // refused
    Graph(r, k, v); // refused
    g.carry(Payload<double>::in_place([&](tdw_port) -> auto & { return v; }));
    g.carry(Payload<double>::in_place([&](tdw_port) { return v; })); // refused
    g.carry(Payload(std::vector<int>(9))); // refused
    g.carry(Payload(v).ghosts(k)); // refused
    g.carry(Payload(v).lagged(std::vector<double>(9))); // refused
    Rows(k, k).ports(std::array{0.5}); // refused
    Rows(k, k) = Rows(k, k); // refused
}
END
expect_refusals calls.cpp

cat >calls.f90 <<'END'
subroutine calls(r, g, x, k, d, plain, z, p)
    use tideway
    implicit none
    type(tdw_runtime) :: r
    type(tdw_graph) :: g
    type(tdw_input) :: input
    real(8), target :: x(9)
    complex(8), target :: z(9)
    type(tdw_located), target :: p(9)
    real(8) :: d, plain(9)
    integer :: k(9), status
    status = tdw_sum(r, TDW_SCOPE_THREADS, x + plain, d)
    status = tdw_sum(r, TDW_SCOPE_THREADS, [.true.], k(1)) ! refused
    status = tdw_sum(r, TDW_SCOPE_THREADS, x, k(1)) ! refused
    status = tdw_dot(r, TDW_SCOPE_THREADS, x, k, d) ! refused
    input = tdw_array(2 * x) ! refused
    input = tdw_array(plain) ! refused
    status = tdw_graph_carry(g, plain) ! refused
    status = tdw_graph_carry(g, x(::2)) ! refused
    status = tdw_graph_carry(g, p%value) ! refused
    status = tdw_graph_carry(g, z%im) ! refused
    status = tdw_graph_carry(g, tdw_values(z, ghosts=z))
    status = tdw_graph_carry(g, tdw_values(z, ghosts=x)) ! refused
    status = tdw_graph_carry(g, tdw_values(x, lagged=plain)) ! refused
    status = tdw_graph_carry(g, tdw_values(x, ghosts=x(::2))) ! refused
    status = tdw_graph_carry(g, tdw_values(x + 1)) ! refused
end subroutine
END
expect_refusals calls.f90
