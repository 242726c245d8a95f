<?php
// Reads lines of NAME,ORIGINAL,OURS, the last two in base64. Prints whether PHP finds the same values in both.
function plain($value)
{
    if (!is_array($value) && !is_object($value)) {
        return $value;
    }
    $entries = (array) $value;
    unset($entries['__PHP_Incomplete_Class_Name']);
    return array_map('plain', $entries);
}

foreach (file($argv[1], FILE_IGNORE_NEW_LINES) as $line) {
    [$name, $original, $ours] = explode(',', $line);
    $expected = serialize(plain(unserialize(base64_decode($original))));
    $actual = serialize(unserialize(base64_decode($ours)));
    echo $name, $actual === $expected ? ' same' : " differs: $actual", "\n";
}
