// R6: reductions of arrays and structs, over boxes, segments and short loops.
#include "forms.h"
#include "numeric.h"

#include <cmath>
#include <random>

namespace bench {
namespace {

constexpr int64_t task_elements = 8192;

tdw_monoid monoid_of(tdw_operation operation, int64_t length = 0, tdw_type type = TDW_TYPE_DOUBLE)
{
    tdw_monoid monoid{};
    monoid.operation = operation;
    monoid.type = type;
    monoid.length = length;
    return monoid;
}

tdw_input input_of(int64_t count, const double *x, const double *y = nullptr)
{
    tdw_input input{};
    input.count = count;
    input.x = x;
    input.y = y;
    return input;
}

// Totals that start at zero, and are added up.
Divisible sums(int64_t count, int64_t grain, std::vector<double> &results)
{
    auto add = [length = results.size()](double *left, const double *right) {
        for (size_t k = 0; k < length; k++)
            left[k] += right[k];
    };
    return {count, grain, std::vector<double>(results.size()), {}, add, results.data()};
}

// The peers run `fold` as the work describes, and it or `ours` fills `results`.
template <class Fold, class Ours>
void compare(Harness &harness, const std::string &name, Divisible work,
             std::vector<double> &results, Fold fold, Ours ours)
{
    auto serial = [&work, fold] {
        for (size_t k = 0; k < work.identity.size(); k++)
            work.results[k] = work.identity[k];
        fold(0, work.count, work.results);
    };
    work.fold = fold;
    serial();
    const std::vector<double> expected = results;
    Comparison comparison(harness, name, 1);
    comparison.check([&] { std::fill(results.begin(), results.end(), -1); },
                     [&] { return results == expected; });
    comparison.ours([ours] { require(ours()); });
    comparison.peer("serial/simd", caller_team, serial);
    native_openmp::add_form(comparison, work);
#ifdef HAVE_LIBOMP
    llvm_openmp::add_form(comparison, work);
#else
    comparison.missing("libomp");
#endif
#ifdef HAVE_TBB
    add_tbb_form(comparison, work);
#else
    comparison.missing("tbb");
    comparison.missing("par_unseq");
#endif
    comparison.measure();
}

template <class Total, class Fold>
tdw_status reduce_loop(const Harness &harness, int64_t count, Fold &fold, const tdw_monoid &monoid,
                       Total *results)
{
    auto fold_span = [](void *context, const tdw_span *span, void *totals) {
        (*static_cast<Fold *>(context))(span->first, span->first + span->count,
                                        static_cast<Total *>(totals));
        return 0;
    };
    return tdw_loop_reduce(harness.runtime(), TDW_SCOPE_THREADS, {0, count, 1}, fold_span, &fold,
                           &monoid, nullptr, results);
}

void compare_histogram(Harness &harness, const std::string &name, int64_t bins)
{
    const int64_t count = harness.fixed_size(2000003);
    const auto weights = whole_numbers<double>(count);
    std::vector<int32_t> bin_of(weights.size());
    std::mt19937 random(1);
    for (int32_t &bin : bin_of)
        bin = int32_t(random() % uint64_t(bins));
    std::vector<double> results(size_t(bins), 0);
    auto add = [x = weights.data(), bin = bin_of.data()](int64_t first, int64_t end,
                                                         double *totals) {
        for (int64_t k = first; k < end; k++)
            totals[bin[k]] += x[k];
    };
    const tdw_monoid monoid = monoid_of(TDW_OP_SUM, bins);
    compare(harness, name, sums(count, task_elements, results), results, add,
            [&] { return reduce_loop(harness, count, add, monoid, results.data()); });
}

// One vector with each of several, as in Gram-Schmidt. The peers keep it in cache as well.
void compare_dots(Harness &harness, const std::string &name, int64_t usual_count)
{
    const int64_t count = harness.fixed_size(usual_count), length = 7;
    const auto basis = whole_numbers<double>(count * length), y = whole_numbers<double>(count);
    std::vector<double> results(size_t(length), 0);
    auto add = [&](int64_t first, int64_t end, double *totals) {
        for (; first < end; first += 1024)
            for (size_t j = 0; j < results.size(); j++)
                totals[j] = fold(Dot{{{count, &basis[j * size_t(count)], y.data(), nullptr}}},
                                 first, std::min(first + 1024, end), totals[j]);
    };
    std::vector<tdw_input> parts;
    for (int64_t j = 0; j < length; j++)
        parts.push_back(input_of(count, basis.data() + j * count, y.data()));
    tdw_input input = input_of(count, nullptr);
    input.parts = parts.data();
    const tdw_monoid monoid = monoid_of(TDW_OP_SUM, length);
    compare(harness, name, sums(count, 1024, results), results, add, [&] {
        return tdw_reduce(harness.runtime(), TDW_SCOPE_THREADS, &input, &monoid, nullptr,
                          results.data());
    });
}

void compare_columns(Harness &harness, const std::string &name, int64_t length)
{
    const int64_t count = harness.fixed_size(200003) / length;
    const auto x = whole_numbers<double>(count * length);
    std::vector<double> results(size_t(length), 0);
    auto add = [rows = x.data(), length](int64_t first, int64_t end, double *totals) {
        for (int64_t row = first; row < end; row++) {
            const double *values = rows + row * length;
#pragma omp simd
            for (int64_t j = 0; j < length; j++)
                totals[j] += values[j];
        }
    };
    const tdw_input input = input_of(count, x.data());
    const tdw_monoid monoid = monoid_of(TDW_OP_SUM, length);
    compare(harness, name, sums(count, task_elements / length, results), results, add, [&] {
        return tdw_reduce(harness.runtime(), TDW_SCOPE_THREADS, &input, &monoid, nullptr,
                          results.data());
    });
}

void compare_sum_and_max(Harness &harness, const std::string &name, int64_t usual_count)
{
    const int64_t count = harness.fixed_size(usual_count);
    const auto values = whole_numbers<double>(count);
    std::vector<double> results(2);
    auto add = [held = values.data()](int64_t first, int64_t end, double *totals) {
        const double *x = held; // GCC does not vectorise a simd loop that reads a capture
        double sum = totals[0], greatest = totals[1];
#pragma omp simd reduction(+ : sum) reduction(max : greatest)
        for (int64_t k = first; k < end; k++) {
            sum += x[k];
            greatest = x[k] > greatest ? x[k] : greatest;
        }
        totals[0] = sum;
        totals[1] = greatest;
    };
    auto join = [](double *left, const double *right) {
        left[0] += right[0];
        left[1] = std::max(left[1], right[1]);
    };
    const tdw_monoid members[] = {monoid_of(TDW_OP_SUM), monoid_of(TDW_OP_MAX)};
    const tdw_input parts[] = {input_of(count, values.data()), input_of(count, values.data())};
    tdw_monoid monoid = monoid_of(TDW_OP_CUSTOM, 2, TDW_TYPE_DEFAULT);
    monoid.parts = members;
    tdw_input input = input_of(count, nullptr);
    input.parts = parts;
    compare(harness, name, {count, task_elements, {0, -HUGE_VAL}, {}, join, results.data()},
            results, add, [&] {
                return tdw_reduce(harness.runtime(), TDW_SCOPE_THREADS, &input, &monoid, nullptr,
                                  results.data());
            });
}

// The squared norm of a field, without its layer of ghost cells.
void compare_box(Harness &harness, const std::string &name, int64_t axes)
{
    const int64_t side = harness.options.smoke ? 9 : axes == 2 ? 701 : 67;
    const int64_t planes = axes == 2 ? 1 : side, stride = side + 2;
    const auto field = whole_numbers<double>((planes + 2) * stride * stride);
    std::vector<double> results(1);
    auto add_row = [x = field.data(), stride](int64_t i, int64_t j, int64_t first, int64_t end,
                                              double total) {
        const double *row = x + (i * stride + j) * stride;
        return fold(Dot{{{0, row, row, nullptr}}}, first, end, total);
    };
    auto add = [=](int64_t first, int64_t end, double *totals) {
        double total = *totals;
        for (int64_t i = first / side, j = first % side; first < end; first++) {
            total = add_row(i + 1, j + 1, 1, side + 1, total);
            j = j + 1 < side ? j + 1 : (i++, 0);
        }
        *totals = total;
    };
    auto fold_tile = [](void *context, const tdw_tile *tile, void *totals) {
        const auto inlined = *static_cast<decltype(add_row) *>(context);
        const auto [planes_here, rows, row] = tile->axis;
        double total = *static_cast<double *>(totals);
        for (int64_t i = planes_here.first; i < planes_here.first + planes_here.count; i++)
            for (int64_t j = rows.first; j < rows.first + rows.count; j++)
                total = inlined(i, j, row.first, row.first + row.count, total);
        *static_cast<double *>(totals) = total;
        return 0;
    };
    const tdw_range ranges[] = {{1, planes + 1, 1}, {1, side + 1, 1}, {1, side + 1, 1}};
    const tdw_monoid monoid = monoid_of(TDW_OP_SUM);
    compare(harness, name, sums(planes * side, task_elements / side, results), results, add, [&] {
        return tdw_loop_reduce_tiles(harness.runtime(), TDW_SCOPE_THREADS, 3, ranges, fold_tile,
                                     &add_row, &monoid, nullptr, results.data());
    });
}

enum Lengths : int64_t { stencil, irregular, skewed };

std::vector<int64_t> offsets_of(int64_t elements, int64_t lengths)
{
    std::mt19937 random(1);
    std::uniform_real_distribution<double> uniform(1e-5, 1);
    std::vector<int64_t> offsets = {0};
    while (offsets.back() < elements) {
        const int64_t length = lengths == stencil     ? 7
                               : lengths == irregular ? int64_t(random() % 25)
                                                      : int64_t(2 / uniform(random));
        offsets.push_back(std::min(offsets.back() + length, elements));
    }
    return offsets;
}

template <bool Scans>
void compare_segments(Harness &harness, const std::string &name, int64_t lengths)
{
    const int64_t elements = harness.fixed_size(500009);
    const auto values = whole_numbers<double>(elements);
    const auto offsets = offsets_of(elements, lengths);
    const auto count = int64_t(offsets.size()) - 1;
    std::vector<double> results(size_t(Scans ? elements : count));
    auto run = [x = values.data(), start = offsets.data(),
                out = results.data()](int64_t first, int64_t end, double *) {
        for (int64_t segment = first; segment < end; segment++) {
            const int64_t from = start[segment], to = start[segment + 1];
            double total = 0;
            if (to - from >= 32 && Scans) {
                scan(Scan<double, false>{0, x, out}, from, to, total);
            } else if (to - from >= 32) {
                total = fold(Sum{{0, x, nullptr, nullptr}}, from, to, total);
            } else {
                for (int64_t k = from; k < to; k++) {
                    total += x[k];
                    if constexpr (Scans)
                        out[k] = total;
                }
            }
            if constexpr (!Scans)
                out[segment] = total;
        }
    };
    const tdw_segments segments = {count, offsets.data(), TDW_TYPE_INT64, 0, {}};
    const tdw_output output = {results.data(), elements, 0, {}};
    const tdw_monoid monoid = monoid_of(TDW_OP_SUM);
    tdw_input input = input_of(elements, values.data());
    input.segments = &segments;
    const int64_t grain = task_elements * count / elements + 1;
    compare(harness, name, {count, grain, {}, {}, [](double *, const double *) {}, results.data()},
            results, run, [&] {
                return Scans ? tdw_inclusive_scan(harness.runtime(), TDW_SCOPE_THREADS, &input,
                                                  &monoid, nullptr, &output, nullptr)
                             : tdw_reduce(harness.runtime(), TDW_SCOPE_THREADS, &input, &monoid,
                                          nullptr, results.data());
            });
}

// A squared distance, which has no built-in form.
template <class Value>
void compare_short_loop(Harness &harness, const std::string &name, int64_t usual_count)
{
    const int64_t count = harness.fixed_size(usual_count);
    const auto values = whole_numbers<Value>(2 * count);
    std::vector<double> results(1);
    auto add = [held = values.data(), count](int64_t first, int64_t end, auto *totals) {
        const Value *x = held, *y = x + count;
        Value total = 0;
#pragma omp simd reduction(+ : total)
        for (int64_t k = first; k < end; k++)
            total += (x[k] - y[k]) * (x[k] - y[k]);
        *totals += std::remove_pointer_t<decltype(totals)>(total);
    };
    const tdw_monoid monoid =
        monoid_of(TDW_OP_SUM, 0, std::is_integral_v<Value> ? TDW_TYPE_INT64 : TDW_TYPE_DOUBLE);
    compare(harness, name, sums(count, task_elements, results), results, add, [&] {
        Value total = 0;
        const tdw_status status = reduce_loop(harness, count, add, monoid, &total);
        results[0] = double(total);
        return status;
    });
}

} // namespace

void measure_forms(Harness &harness)
{
    const struct {
        const char *name;
        void (*compare)(Harness &, const std::string &, int64_t);
        int64_t parameter;
    } cases[] = {{"array/histogram-1e2", compare_histogram, 101},
                 {"array/histogram-1e5", compare_histogram, 100003},
                 {"array/dots-1e4", compare_dots, 10007},
                 {"array/dots-1e6", compare_dots, 1000003},
                 {"array/columns-3", compare_columns, 3},
                 {"array/columns-100", compare_columns, 100},
                 {"combined/1e3", compare_sum_and_max, 1000},
                 {"combined/1e5", compare_sum_and_max, 100003},
                 {"combined/1e7", compare_sum_and_max, 10000019},
                 {"box/2d", compare_box, 2},
                 {"box/3d", compare_box, 3},
                 {"segmented-sum/stencil", compare_segments<false>, stencil},
                 {"segmented-sum/irregular", compare_segments<false>, irregular},
                 {"segmented-sum/skewed", compare_segments<false>, skewed},
                 {"segmented-scan/stencil", compare_segments<true>, stencil},
                 {"segmented-scan/irregular", compare_segments<true>, irregular},
                 {"segmented-scan/skewed", compare_segments<true>, skewed},
                 {"loop/int64-1e3", compare_short_loop<int64_t>, 1000},
                 {"loop/double-1e3", compare_short_loop<double>, 1000},
                 {"loop/double-1e5", compare_short_loop<double>, 100003}};
    for (const auto &each : cases)
        if (harness.wants_case(each.name))
            each.compare(harness, each.name, each.parameter);
}

} // namespace bench
