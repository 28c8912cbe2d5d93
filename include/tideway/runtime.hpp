/** @file
 * C++: errors, the runtime's handle, and the passage of lambdas and exceptions through C.
 */
#ifndef TIDEWAY_RUNTIME_HPP
#define TIDEWAY_RUNTIME_HPP

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <tideway.h>
#include <type_traits>
#include <utility>

/** The C++ interface. */
namespace tideway {

/** A status other than TDW_OK. Its what() is the text of tdw_last_error(). */
class Error : public std::runtime_error {
public:
    /** Pair a status with its message. */
    Error(tdw_status status, const std::string &message)
        : std::runtime_error(message), status_(status)
    {
    }

    /** What the C call returned. */
    tdw_status status() const noexcept { return status_; }

private:
    tdw_status status_;
};

/** Throw unless a C call returned TDW_OK. Local, on the thread that made the call. */
inline void check(tdw_status status)
{
    if (status != TDW_OK)
        throw Error(status, tdw_last_error());
}

/** A body's optional last parameter. It selects scratch space that nothing else uses meanwhile. */
struct Worker {
    int32_t index;      /**< Below Runtime::workers(). */
    int32_t depth;      /**< How many bodies enclose this one. */
    int32_t buffer = 0; /**< In a graph's body: its run's buffer. */
};

/** Who takes part in a reduction or a scan. A Runtime converts to the scope of its own threads. */
struct Scope {
    tdw_runtime *runtime; /**< Not owned. */
    tdw_scope scope;      /**< It also says whether the call is collective. */
};

/** Totals since a runtime was created. */
struct Statistics {
    tdw_statistics rank; /**< Of this rank. */
    tdw_statistics job;  /**< Of all ranks. */
};

/**
 * A shared handle to a tdw_runtime. Graphs hold one too, so they may be destroyed in any order.
 *
 * Creating it is collective, and so is destroying the last handle. If that happens while an
 * exception unwinds, on another thread or in a forked child, it is tdw_runtime_abandon() instead.
 */
class Runtime {
public:
    /** tdw_runtime_create(). */
    explicit Runtime(MPI_Comm communicator = MPI_COMM_WORLD,
                     const tdw_runtime_options &options = {})
        : owner_(std::make_shared<Owner>())
    {
        check(tdw_runtime_create(communicator, &options, &owner_->handle));
    }

    /** tdw_runtime_destroy(), for all copies. Unlike the destructor, it reports what goes wrong. */
    void destroy() { check(tdw_runtime_destroy(owner_ ? &owner_->handle : nullptr)); }

    /** The handle, for C calls. */
    tdw_runtime *get() const noexcept { return owner_ ? owner_->handle : nullptr; }

    /** tdw_runtime_rank(). */
    int32_t rank() const noexcept { return tdw_runtime_rank(get()); }

    /** tdw_runtime_ranks(). */
    int32_t ranks() const noexcept { return tdw_runtime_ranks(get()); }

    /** tdw_runtime_workers(). */
    int32_t workers() const noexcept { return tdw_runtime_workers(get()); }

    /** tdw_runtime_describe(). */
    tdw_runtime_info describe() const
    {
        tdw_runtime_info info{};
        check(tdw_runtime_describe(get(), &info));
        return info;
    }

    /** tdw_runtime_statistics(). */
    Statistics statistics() const
    {
        Statistics totals{};
        check(tdw_runtime_statistics(get(), &totals.rank, &totals.job));
        return totals;
    }

    /** tdw_runtime_cancellation(), if the latest run or wait that was cancelled named a node. */
    std::optional<tdw_cancellation> cancellation() const
    {
        tdw_cancellation found{};
        check(tdw_runtime_cancellation(get(), &found));
        return found.named ? std::optional(found) : std::nullopt;
    }

    /** tdw_runtime_defer_error(): the next collective call throws this Error on every rank. */
    void defer_error(tdw_status status, const std::string &message) const
    {
        const tdw_status found = tdw_runtime_defer_error(get(), status, message.c_str());
        if (found != status)
            check(found);
    }

    /** TDW_SCOPE_THREADS. */
    operator Scope() const noexcept { return {get(), TDW_SCOPE_THREADS}; }

    /** TDW_SCOPE_RANKS. */
    Scope all_ranks() const noexcept { return {get(), TDW_SCOPE_RANKS}; }

    /** TDW_SCOPE_RANKS_START. Keep the Pending that the reduction returns. */
    Scope all_ranks_start() const noexcept { return {get(), TDW_SCOPE_RANKS_START}; }

    /** TDW_SCOPE_SERIAL. */
    Scope serial() const noexcept { return {get(), TDW_SCOPE_SERIAL}; }

private:
    struct Owner {
        tdw_runtime *handle = nullptr;

        ~Owner()
        {
            if (std::uncaught_exceptions() == 0)
                tdw_runtime_destroy(&handle);
            tdw_runtime_abandon(&handle);
        }
    };

    std::shared_ptr<Owner> owner_;
};

namespace detail {

/* Refuse an argument. If other ranks take part, the C call that must follow fails on all of them.
 */
inline void refuse(Scope where, tdw_status status, const std::string &message)
{
    if (where.scope < TDW_SCOPE_RANKS || tdw_runtime_ranks(where.runtime) < 2)
        throw Error(status, message);
    tdw_runtime_defer_error(where.runtime, status, message.c_str());
}

/* A hot loop works on a copy of what is small, as the compiler can keep that in registers. */
template <class T>
constexpr bool is_small = std::is_trivially_copyable_v<T> &&std::is_copy_constructible_v<T> &&
                          sizeof(T) <= 256;

template <class Body> struct Holding {
    using Type = std::conditional_t<is_small<Body>, const Body, const Body &>;
};
template <class Result, class... Parameters> struct Holding<Result(Parameters...)> {
    using Type = Result (&)(Parameters...);
};

/* Keeps the first exception of a call's callbacks, as none may pass through C. */
class Catcher {
public:
    template <class Work> int attempt(const Work &work) noexcept
    {
        try {
            work();
            return 0;
        } catch (...) {
            const std::lock_guard<std::mutex> lock(mutex_);
            first_ = first_ ? first_ : std::current_exception();
            caught_ = true;
            return 1;
        }
    }

    /* Runs of another set may be using the same packer meanwhile. */
    std::exception_ptr take()
    {
        if (!caught_)
            return nullptr;
        const std::lock_guard<std::mutex> lock(mutex_);
        caught_ = false;
        return std::exchange(first_, nullptr);
    }

    void finish(tdw_status status)
    {
        if (caught_)
            if (const std::exception_ptr first = take())
                std::rethrow_exception(first);
        check(status);
    }

private:
    std::atomic<bool> caught_{false};
    std::mutex mutex_;
    std::exception_ptr first_;
};

/* The context of a C callback that runs `body`. */
template <class Body> struct Call : Catcher {
    const Body &body;

    explicit Call(const Body &user_body) : body(user_body) {}

    template <class Loop> static int enter(void *context, const Loop &loop) noexcept
    {
        Call &call = *static_cast<Call *>(context);
        return call.attempt([&] {
            typename Holding<Body>::Type held = call.body;
            loop(held);
        });
    }
};

/* Call a body, with the worker if it asks for one. */
template <class Body, class... Arguments>
decltype(auto) invoke(const Body &body, Worker worker, Arguments &&...arguments)
{
    if constexpr (std::is_invocable_v<const Body &, Arguments...>)
        return std::invoke(body, std::forward<Arguments>(arguments)...);
    else
        return std::invoke(body, std::forward<Arguments>(arguments)..., worker);
}

} // namespace detail
} // namespace tideway

#endif
