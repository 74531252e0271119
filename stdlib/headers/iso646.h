#pragma aliases ciso646
#for WORD, SIGN in (and, &&) (or, ||) (not, !) (xor, ^) (bitand, &) (bitor, |) (compl, ~) (not_eq, !=) \
    (and_eq, &=) (or_eq, |=) (xor_eq, ^=)
#define $WORD $SIGN
#end
