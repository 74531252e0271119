// What the C++ language itself refers to: the type of a braced list, the results of `<=>`, and the heap's operators.

namespace std {

// The front end fills in the two fields.
template <class T> class initializer_list {
    const T *__first;
    size_t __size;

public:
    typedef T value_type;
    typedef const T &reference;
    typedef const T &const_reference;
    typedef size_t size_type;
    typedef const T *iterator;
    typedef const T *const_iterator;
    constexpr initializer_list() noexcept : __first(nullptr), __size(0) {}
    constexpr size_t size() const noexcept { return __size; }
    constexpr const T *begin() const noexcept { return __first; }
    constexpr const T *end() const noexcept { return __first + __size; }
};

// Only a literal 0 converts to this, since that is also a null pointer.
struct __gpuc_zero {
    constexpr __gpuc_zero(__gpuc_zero *) noexcept {}
};

// The field is -1, 0 or 1, or 2 if the operands are unordered.
#for ORDERING, CONSTANTS, WEAKER in (partial_ordering, PARTIAL_CONSTANTS, ) \
    (weak_ordering, WEAK_CONSTANTS, WEAKENS_TO(partial_ordering)) \
    (strong_ordering, STRONG_CONSTANTS, WEAKENS_TO(partial_ordering) WEAKENS_TO(weak_ordering))
class $ORDERING {
    signed char __order;

public:
    static const $ORDERING $CONSTANTS;
    constexpr explicit $ORDERING(signed char order) noexcept : __order(order) {}
    $WEAKER
    friend constexpr bool operator==($ORDERING a, $ORDERING b) noexcept { return a.__order == b.__order; }
    friend constexpr bool operator==($ORDERING it, __gpuc_zero) noexcept { return it.__order == 0; }
    friend constexpr $ORDERING operator<=>($ORDERING it, __gpuc_zero) noexcept { return it; }
    friend constexpr $ORDERING operator<=>(__gpuc_zero, $ORDERING it) noexcept { return $ORDERING(it.__order == 2 ? 2 : -it.__order); }
#for OP in < <= > >=
    friend constexpr bool operator$OP($ORDERING it, __gpuc_zero) noexcept { return it.__order != 2 && it.__order $OP 0; }
    friend constexpr bool operator$OP(__gpuc_zero, $ORDERING it) noexcept { return it.__order != 2 && 0 $OP it.__order; }
#end
};

#for NAME, ORDER in (less, -1) (equivalent, 0) (greater, 1)
constexpr $ORDERING $ORDERING::$NAME($ORDER);
#end
#end
#define WEAK_CONSTANTS less, equivalent, greater
#define PARTIAL_CONSTANTS WEAK_CONSTANTS, unordered
#define STRONG_CONSTANTS WEAK_CONSTANTS, equal
#define WEAKENS_TO(Weaker) constexpr operator Weaker() const noexcept { return Weaker(__order); }
constexpr partial_ordering partial_ordering::unordered(2);
constexpr strong_ordering strong_ordering::equal(0);

#for NAME, OP in (eq, ==) (neq, !=) (lt, <) (lteq, <=) (gt, >) (gteq, >=)
constexpr bool is_$NAME(partial_ordering order) noexcept { return order $OP 0; }
#end

enum class align_val_t : size_t {};
struct nothrow_t { explicit nothrow_t() = default; };
constexpr nothrow_t nothrow = nothrow_t();
struct destroying_delete_t { explicit destroying_delete_t() = default; };
constexpr destroying_delete_t destroying_delete = destroying_delete_t();

}

// `malloc` aligns to 16 bytes. An object with an alignment of its own has the address of its block just before it.
void *__gpuc_allocate_aligned(size_t bytes, size_t align)
{
    align = align < 16 ? 16 : align;
    char *block = bytes + align < bytes ? nullptr : (char *)malloc(bytes + align);
    if (!block)
        return nullptr;
    void **object = (void **)(block + (align - ((size_t)block & (align - 1))));
    object[-1] = block;
    return object;
}

void __gpuc_free_aligned(void *object)
{
    if (object)
        free(((void **)object)[-1]);
}

// A device has no exceptions, so `new` gives a null pointer when the heap is full.
#for ARRAY in () ([])
void *operator new$ARRAY(size_t bytes) { return malloc(bytes); }
void *operator new$ARRAY(size_t bytes, const std::nothrow_t &) noexcept { return malloc(bytes); }
void *operator new$ARRAY(size_t bytes, std::align_val_t align) { return __gpuc_allocate_aligned(bytes, (size_t)align); }
void *operator new$ARRAY(size_t bytes, std::align_val_t align, const std::nothrow_t &) noexcept { return operator new(bytes, align); }
void *operator new$ARRAY(size_t, void *place) noexcept { return place; }

void operator delete$ARRAY(void *object) noexcept { free(object); }
void operator delete$ARRAY(void *object, size_t) noexcept { free(object); }
void operator delete$ARRAY(void *object, const std::nothrow_t &) noexcept { free(object); }
void operator delete$ARRAY(void *object, std::align_val_t) noexcept { __gpuc_free_aligned(object); }
void operator delete$ARRAY(void *object, size_t, std::align_val_t) noexcept { __gpuc_free_aligned(object); }
void operator delete$ARRAY(void *object, std::align_val_t, const std::nothrow_t &) noexcept { __gpuc_free_aligned(object); }
void operator delete$ARRAY(void *, void *) noexcept {}
#end
