<?php
// Two fibers that take turns.
function churn(): void
{
    for ($round = 0; $round < 2000; $round++) {
        for ($text = '', $i = 0; $i < 600; $i++)
            $text = md5($text);
        Fiber::suspend();
    }
}

$fibers = [new Fiber('churn'), new Fiber('churn')];
foreach ($fibers as $fiber)
    $fiber->start();
while (!$fibers[0]->isTerminated())
    foreach ($fibers as $fiber)
        $fiber->resume();
