-- The 32-bit Mersenne Twister, MT19937, with its initialisation of 2002.
local WORDS, SHIFT, MASK = 624, 397, 0xffffffff
local DEFAULT_SEED = 5489

local Generator = {}
Generator.__index = Generator

local function word(number) return math.tointeger(number // 1 % 0x100000000) end

local function spread(previous, factor) return (previous ~ (previous >> 30)) * factor end

function Generator:init_genrand(seed)
    local mt = { [0] = word(seed) }
    for i = 1, WORDS - 1 do mt[i] = (spread(mt[i - 1], 1812433253) + i) & MASK end
    self.mt, self.mti = mt, WORDS
end
Generator.randomseed = Generator.init_genrand

function Generator:init_by_array(keys, length)
    length = length or #keys
    self:init_genrand(19650218)
    local mt, i = self.mt, 1
    local function mix(factor, addend)
        mt[i] = ((mt[i] ~ spread(mt[i - 1], factor)) + addend) & MASK
        i = i + 1
        if i == WORDS then mt[0], i = mt[WORDS - 1], 1 end
    end
    for step = 0, math.max(WORDS, length) - 1 do
        local j = step % length
        mix(1664525, word(keys[j + 1]) + j)
    end
    for _ = 1, WORDS - 1 do mix(1566083941, -i) end
    mt[0] = 0x80000000
end

function Generator:genrand_int32()
    local mt = self.mt
    if self.mti >= WORDS then
        for i = 0, WORDS - 1 do
            local joined = (mt[i] & 0x80000000) | (mt[(i + 1) % WORDS] & 0x7fffffff)
            mt[i] = mt[(i + SHIFT) % WORDS] ~ (joined >> 1) ~ ((joined & 1) * 0x9908b0df)
        end
        self.mti = 0
    end
    local x = mt[self.mti]
    self.mti = self.mti + 1
    x = x ~ (x >> 11)
    x = x ~ ((x << 7) & 0x9d2c5680)
    x = x ~ ((x << 15) & 0xefc60000)
    return x ~ (x >> 18)
end

function Generator:genrand_int31() return self:genrand_int32() >> 1 end
function Generator:genrand_real1() return self:genrand_int32() / (2 ^ 32 - 1) end
function Generator:genrand_real2() return self:genrand_int32() / 2 ^ 32 end
function Generator:genrand_real3() return (self:genrand_int32() + 0.5) / 2 ^ 32 end

function Generator:genrand_res53()
    local high = self:genrand_int32() >> 5
    return (high * 2 ^ 26 + (self:genrand_int32() >> 6)) / 2 ^ 53
end

function Generator:random(low, high)
    if not low then return self:genrand_real2() end
    if not high then low, high = 1, low end
    return low + self:genrand_int32() % (high - low + 1)
end

function Generator:getState()
    return { mti = self.mti, mt = table.move(self.mt, 0, WORDS - 1, 0, {}) }
end

function Generator:setState(state)
    self.mti, self.mt = state.mti, table.move(state.mt, 0, WORDS - 1, 0, {})
end

return {
    new = function()
        local generator = setmetatable({}, Generator)
        generator:init_genrand(DEFAULT_SEED)
        return generator
    end,
}
