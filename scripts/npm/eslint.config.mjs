import js from "@eslint/js";

export default [
    js.configs.recommended,
    {
        rules: {
            // tsc knows the browser's names, and checks this better.
            "no-undef": "off",
            eqeqeq: "error",
            "max-lines-per-function": ["error", 50],
            "no-eval": "error",
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({
                    property,
                    message: "Names from the profile must never be parsed as markup.",
                })),
            ],
        },
    },
];
