// Keeps GMP's assembly busy with numbers of many sizes.
#include <gmp.h>
#include <stdio.h>

int main(void)
{
    mpz_t number, modulus, result;
    mpz_inits(number, modulus, result, NULL);
    for (unsigned long size = 100; size < 2500; size += 15) {
        mpz_fac_ui(number, size * 20);
        mpz_ui_pow_ui(modulus, 3, size);
        mpz_powm(result, number, modulus, modulus);
        mpz_sqrt(result, number);
        mpz_gcd(result, result, number);
    }
    printf("%zu\n", mpz_sizeinbase(result, 10));
    return 0;
}
