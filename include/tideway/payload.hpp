/** @file
 * C++: what a graph's edges carry.
 */
#ifndef TIDEWAY_PAYLOAD_HPP
#define TIDEWAY_PAYLOAD_HPP

#include <cstring>
#include <tideway/arrays.hpp>

namespace tideway {
namespace detail {

/* A payload of any type, with what it must keep alive. */
struct Carried {
    tdw_payload fields{};
    std::shared_ptr<Catcher> packing; /* the callbacks, and what they throw */
};

template <class T> void check_payload_type()
{
    static_assert(std::is_trivially_copyable_v<T>, "a payload is copied as bytes");
    static_assert(!std::is_pointer_v<T>,
                  "an address means nothing on another rank: carry the values, as a std::array");
}

template <class Body, class... After> void check_node_parameter()
{
    static_assert(!truncates<int32_t, Body, List<>, List<After...>>(),
                  "a node, a row or a slot needs a parameter of at least 32 bits");
}

/* The callbacks of tdw_graph_carry_packed(). */
template <class Pack, class Unpack> struct NodePacking : Catcher {
    using Value = std::decay_t<std::invoke_result_t<Pack &, int32_t>>;
    static_assert(!truncates<Value, Unpack, List<int32_t &>>(),
                  "unpack takes a narrower type than pack returns");

    Pack pack;
    Unpack unpack;

    NodePacking(Pack given_pack, Unpack given_unpack)
        : pack(std::move(given_pack)), unpack(std::move(given_unpack))
    {
        check_payload_type<Value>();
        check_node_parameter<Pack>();
        check_node_parameter<Unpack, Value &>();
    }

    static int pack_node(void *context, int32_t node, void *bytes)
    {
        NodePacking &self = *static_cast<NodePacking *>(context);
        return self.attempt([&] {
            with_storage<Value>([&](void *room) {
                std::memcpy(bytes, ::new (room) Value(std::invoke(self.pack, node)), sizeof(Value));
            });
        });
    }

    static int unpack_slot(void *context, int32_t slot, const void *bytes)
    {
        NodePacking &self = *static_cast<NodePacking *>(context);
        return self.attempt([&] {
            with_storage<Value>([&](void *room) {
                std::memcpy(room, bytes, sizeof(Value));
                std::invoke(self.unpack, slot, *static_cast<Value *>(room));
            });
        });
    }
};

/* The locator of a tdw_payload. */
template <class T, class Locate> struct PortLocating : Catcher {
    const Locate locate;

    explicit PortLocating(Locate given) : locate(std::move(given)) {}

    /* After an exception the length stays negative, which C refuses. */
    static void *locate_port(void *context, const tdw_port *port, int64_t *length)
    {
        PortLocating &self = *static_cast<PortLocating *>(context);
        T *first = nullptr;
        *length = -1;
        self.attempt([&] {
            const ArrayView<T> value = std::invoke(self.locate, *port);
            first = value.data();
            *length = int64_t(value.size());
        });
        return first;
    }
};

/* The packer and the unpacker of a tdw_payload. */
template <class T, class Pack, class Unpack> struct PortPacking : Catcher {
    using Count = std::invoke_result_t<Pack &, const tdw_port &, ArrayView<T>>;
    static_assert(std::is_void_v<Count> ||
                      (std::is_integral_v<Count> && !std::is_same_v<Count, bool>),
                  "pack returns how many elements it wrote, or nothing if it wrote all");
    static_assert(alignof(T) <= 8, "a packer's memory is aligned to 8 bytes");

    Pack pack;
    Unpack unpack;

    PortPacking(Pack given_pack, Unpack given_unpack)
        : pack(std::move(given_pack)), unpack(std::move(given_unpack))
    {
    }

    static int pack_port(void *context, const tdw_port *port, void *payload, int64_t *bytes)
    {
        PortPacking &self = *static_cast<PortPacking *>(context);
        const ArrayView<T> room(static_cast<T *>(payload), size_t(*bytes) / sizeof(T));
        return self.attempt([&] {
            if constexpr (std::is_void_v<Count>) {
                std::invoke(self.pack, *port, room);
            } else {
                /* C refuses one element too many. */
                const auto count = uint64_t(std::invoke(self.pack, *port, room));
                *bytes = int64_t(std::min<uint64_t>(count, room.size() + 1) * sizeof(T));
            }
        });
    }

    static int unpack_port(void *context, const tdw_port *port, const void *payload, int64_t bytes)
    {
        PortPacking &self = *static_cast<PortPacking *>(context);
        return self.attempt([&] {
            std::invoke(
                self.unpack, *port,
                ArrayView<const T>(static_cast<const T *>(payload), size_t(bytes) / sizeof(T)));
        });
    }
};

} // namespace detail

/**
 * A tdw_payload of elements of type T, for Graph::carry() or RunOptions::payload().
 *
 * Its arrays must stay in place while runs use them. One that is too short fails the run on every
 * rank. The Payload itself may be a temporary.
 */
template <class T> class Payload : detail::Carried {
public:
    /** Values of @p width elements each. Those of the ghosts follow the nodes', unless apart. */
    explicit Payload(ArrayView<T> values, int64_t width = 1) : Payload(width)
    {
        if (width != 0)
            place(values, fields.values, fields.length);
    }

    /**
     * Values of up to @p most elements each, which pass through two callbacks.
     *
     * `pack(const tdw_port &, ArrayView<T> room)` fills the room, or returns how many elements it
     * wrote. `unpack(const tdw_port &, ArrayView<const T> value)` gets those.
     */
    template <class Pack, class Unpack>
    Payload(int64_t most, Pack pack, Unpack unpack) : Payload(most)
    {
        using Packing = detail::PortPacking<T, Pack, Unpack>;
        auto callbacks = std::make_shared<Packing>(std::move(pack), std::move(unpack));
        fields.pack = Packing::pack_port;
        fields.unpack = Packing::unpack_port;
        fields.context = callbacks.get();
        packing = std::move(callbacks);
    }

    /**
     * Values of any length, which travel in place.
     *
     * `locate(const tdw_port &)` returns the value as an ArrayView<T>, or a reference to a
     * container.
     */
    template <class Locate> static Payload in_place(Locate locate)
    {
        using Locating = detail::PortLocating<T, Locate>;
        auto callback = std::make_shared<Locating>(std::move(locate));
        Payload payload(int64_t{1});
        payload.fields.locate = Locating::locate_port;
        payload.fields.context = callback.get();
        payload.packing = std::move(callback);
        return payload;
    }

    /** Each node has @p count values in the array, one for each port. */
    Payload &ports(int32_t count)
    {
        fields.ports = count;
        return *this;
    }

    /** The ghosts' and the lagged slots' values are apart, in this array. */
    Payload &ghosts(ArrayView<T> array)
    {
        static char empty; /* to C, NULL would mean that they are not apart */
        place(array, fields.ghosts, fields.ghosts_length);
        fields.ghosts = fields.ghosts ? fields.ghosts : &empty;
        return *this;
    }

    /** The lagged values are kept apart, in this array. Every rank gives one, even if empty. */
    Payload &lagged(ArrayView<T> array)
    {
        place(array, fields.lagged, fields.lagged_length);
        fields.lagged_apart = 1;
        return *this;
    }

    /** The packer and the unpacker may run on several workers at once. */
    Payload &concurrent()
    {
        fields.concurrent = 1;
        return *this;
    }

private:
    friend class Graph;
    friend class RunOptions;

    /* A width that is out of range stays so, for C to refuse. */
    explicit Payload(int64_t width)
    {
        detail::check_payload_type<T>();
        static_assert(!std::is_const_v<T>, "a run writes to its payload's arrays");
        fields.size = std::clamp<int64_t>(width, -1, TDW_MAX_PAYLOAD + 1) * int64_t(sizeof(T));
    }

    void place(ArrayView<T> array, void *&elements, int64_t &length) const
    {
        elements = array.data();
        length = int64_t(array.size()) / std::max<int64_t>(fields.size / int64_t(sizeof(T)), 1);
    }
};

/// @cond
template <class Array> Payload(Array &&, int64_t = 1) -> Payload<detail::Pointee<Array>>;
/// @endcond

} // namespace tideway

#endif
